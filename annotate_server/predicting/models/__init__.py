"""The fitted form of each model that can be chosen by name."""
