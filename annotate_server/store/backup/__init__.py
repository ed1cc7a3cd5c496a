"""The backup file, and what goes into it."""
