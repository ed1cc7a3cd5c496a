"""The default model and strategy, which need no settings. docs/auto.md describes the method."""
