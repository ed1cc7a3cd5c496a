"""The annotator and admin pages. They hold no data, and do everything through the public API."""
