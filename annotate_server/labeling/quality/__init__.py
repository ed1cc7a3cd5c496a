"""What the audit sample says of a model, and the decisions that follow from it."""
