"""From the cells of an item to the features and matrices that models read."""
