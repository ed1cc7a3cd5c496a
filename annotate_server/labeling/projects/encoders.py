"""Which encoder a project uses."""

from collections.abc import Collection

from annotate_server.predicting.encoders import image_encoder
from annotate_server.predicting.encoders.encoder import DEFAULT_ENCODER
from annotate_server.predicting.encoders.encoding import OF_IMAGES
from annotate_server.predicting.inputs.columns import Kind
from annotate_server.settings import Settings


def chosen(settings: Settings, kinds: Collection[Kind | None]) -> str | None:
    """For images the image encoder, unless it can't run and there are texts to encode instead."""
    if settings.encoder == "none":
        return None
    source = settings.image_encoder
    if "image" in kinds and source != "none" and ("text" not in kinds or image_encoder.is_installed()):
        return OF_IMAGES + (image_encoder.DEFAULT_IMAGE_ENCODER if source == "default" else source)
    return DEFAULT_ENCODER if settings.encoder == "default" else settings.encoder
