"""What can be read from a project: exports, predictions, events, history and its items."""
