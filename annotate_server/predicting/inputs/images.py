"""Decoding images, within limits, into the upright 8-bit RGB that models and people are given."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..errors import InvalidInput, TooLarge
from .image_cells import MOST_BYTES

MOST_PIXELS = 64_000_000
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")
_BACKDROP = (204, 204, 204, 255)  # both black and white drawings show on it


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise TooLarge(f"The image is larger than the limit of {MOST_BYTES // 2**20} MB. Scale it down.")


def format_of(content: bytes) -> str:
    """In lower case, as in a media type. Only the header is read."""
    with _opened(content) as image:
        return "jpeg" if image.format == "MPO" else str(image.format).lower()


def check(content: bytes) -> None:
    """Raise `InvalidInput` unless the image can be decoded to its end."""
    decoded(content, 1)


def decoded(content: bytes, side: int) -> Image.Image:
    """The first frame. A JPEG is decoded no finer than it takes to have `side` pixels each way."""
    with _opened(content) as image:
        image.draft(None, (side, side))
        upright = _eight_bits(ImageOps.exif_transpose(image))
        if upright.has_transparency_data:
            backdrop = Image.new("RGBA", upright.size, _BACKDROP)
            upright = Image.alpha_composite(backdrop, upright.convert("RGBA"))
        return upright.convert("RGB")


def rendition(content: bytes, side: int) -> bytes:
    """A PNG or JPEG for a browser, at most `side` pixels each way. It holds pixels only: no metadata."""
    image, file = decoded(content, side), io.BytesIO()
    image.thumbnail((side, side))
    image.info.clear()
    if image.width * image.height <= 512**2:
        image.save(file, "PNG", compress_level=1)
    else:
        image.save(file, "JPEG", quality=90)
    return file.getvalue()


@contextmanager
def _opened(content: bytes) -> Iterator[Image.Image]:
    check_size(len(content))
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise TooLarge(f"The image has more than {MOST_PIXELS:,} pixels. Scale it down.") from None
    except UnidentifiedImageError:
        raise InvalidInput(f"The image is in none of these formats: {', '.join(FORMATS)}.") from None
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise classes with no narrower common base
        raise InvalidInput(f"The image is damaged ({error}).") from None


def _eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deeper gray at 255, which leaves most such images white."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    if image.mode.startswith("I;16"):
        low, high = 0, 4095 if values.max() <= 4095 else 65535  # scanners keep 12 bits in 16
    else:
        low, high = values.min(), values.max()
    return Image.fromarray(np.rint((values - low) * (255 / (high - low or 1))).astype(np.uint8))
