"""What the audit sample says about a model, and the decisions that follow from it."""
