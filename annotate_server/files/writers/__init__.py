"""Exports, in each format."""
