"""Items coming into a project's pool, and leaving it."""
