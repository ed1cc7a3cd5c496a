"""The background work that a project is owed."""
