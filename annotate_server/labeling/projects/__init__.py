"""A project's settings and classes."""
