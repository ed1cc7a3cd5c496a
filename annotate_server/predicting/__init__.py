"""From raw items to predictions. It imports nothing from the rest of the server, so it can be copied out."""
