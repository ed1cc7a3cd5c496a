"""Annotate Server: an active-learning backend."""
