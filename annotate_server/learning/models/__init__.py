"""The models that can be chosen by name. Each one follows `protocols.Model`."""
