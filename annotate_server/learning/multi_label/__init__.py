"""Learning where an item may have several classes, or none. `y` is then a mask of items by classes."""
