"""The strategies that can be chosen by name. Each one follows `protocols.Strategy`."""
