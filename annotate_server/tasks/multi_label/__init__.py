"""An item may have several classes, or none."""
