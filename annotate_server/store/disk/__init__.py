"""A project's files in the data folder."""
