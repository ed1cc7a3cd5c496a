"""A project's one encoder, which reads either its texts or its images."""

from collections.abc import Sequence
from functools import lru_cache

from ..inputs.columns import Column, Row
from ..inputs.features import Floats
from ..inputs.featurizing import pictures, texts
from ..inputs.image_cells import Images
from .encoder import Encoder, load_encoder
from .image_encoder import ImageEncoder, load_image_encoder

OF_IMAGES = "images:"
"""Goes before the source of an image encoder."""


def reads_images(source: str | None) -> bool:
    return source is not None and source.startswith(OF_IMAGES)


@lru_cache(maxsize=2)
def encoder_of(source: str) -> Encoder | ImageEncoder:
    return (
        load_image_encoder(source.removeprefix(OF_IMAGES)) if reads_images(source) else load_encoder(source)
    )


def encode(
    source: str, rows: Sequence[Row], columns: Sequence[Column], images: Images | None = None
) -> Floats:
    encoder = encoder_of(source)
    if isinstance(encoder, ImageEncoder):
        return encoder.encode(pictures(rows, columns, images))
    return encoder.encode(texts(rows, columns))
