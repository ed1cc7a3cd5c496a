"""Serving batches and taking labels. Nothing here waits for learning."""
