"""From answers to a model version, its scores and the next ranking."""
