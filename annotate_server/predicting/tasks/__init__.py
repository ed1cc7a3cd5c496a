"""A predictor for each kind of label."""
