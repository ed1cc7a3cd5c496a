"""Public names for plug-ins."""

from annotate_server.predicting.inputs.features import Features, Floats

__all__ = ["Features", "Floats"]
