"""Small images that are easy to learn, and the files that hold them."""

import io
import struct
import zipfile
import zlib

import numpy as np
from PIL import Image

from annotate_server.predicting.inputs.image_cells import inline

CLASSES = ("across", "upright")
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>alert(1)</script></svg>'


def stripes(number):
    """Only their direction tells the class. Colors, spacing and noise are random."""
    chance = np.random.default_rng(number)
    wave = np.sin(np.arange(48) * chance.uniform(0.4, 1) + chance.uniform(0, 6))
    plane = np.broadcast_to(wave[None, :] if number % 2 else wave[:32, None], (32, 48))
    pixels = chance.uniform(70, 180, 3) + 50 * plane[..., None] + chance.normal(0, 5, (32, 48, 3))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def png(number):
    return saved(stripes(number))


def url(content):
    return inline(content, "image/png")


def claiming(width, height):
    """A PNG of a few bytes whose header gives this size."""
    header = b"IHDR" + struct.pack(">II", width, height) + png(0)[24:29]
    return png(0)[:12] + header + struct.pack(">I", zlib.crc32(header)) + png(0)[33:]


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def in_folders(labeled, unlabeled=0):
    return {
        f"{CLASSES[n % 2] if n < labeled else 'unlabeled'}/{n}.png": png(n)
        for n in range(labeled + unlabeled)
    }


def items(count):
    return [{"id": f"i{n}", "data": {"photo": url(png(n))}} for n in range(count)]
