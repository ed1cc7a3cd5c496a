"""The use cases. Views, commands and jobs each call one of these."""
