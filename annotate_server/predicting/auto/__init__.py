"""The feature spaces and the fitted members of the model `auto`."""
