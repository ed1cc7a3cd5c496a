"""A public name for plug-ins."""

from annotate_server.predicting.inputs.matrices import Vectorizer

__all__ = ["Vectorizer"]
