"""Light features of an image, which need no download and depend on no other image."""

import numpy as np
from PIL import Image

from .features import Floats
from .images import decoded

WIDTH = 501
_SIDE = 48
_CELLS, _DIRECTIONS = 6, 8
_TO_LUMA_AND_CHROMA = np.array([[0.299, 1, -0.5], [0.587, -1, -0.5], [0.114, 0, 1]], np.float32)
_AROUND = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def describe(content: bytes) -> Floats:
    """`WIDTH` numbers for layout, color, edges, texture and shape. Cost: that of decoding the image."""
    image = decoded(content, 4 * _SIDE)
    small = np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, reducing_gap=3))
    planes = small.astype(np.float32) @ _TO_LUMA_AND_CHROMA / 255
    gray = planes[..., 0]
    parts = (
        _means(gray, 8),
        _means(planes[..., 1:], 4),
        _colors(small),
        *_edges(gray),
        _texture(gray),
        _texture(_means(gray, _SIDE // 2)),
        np.log([image.width / image.height]),
    )
    return np.concatenate([part.ravel() for part in parts], dtype=np.float32)


def _means(plane: Floats, cells: int) -> Floats:
    step = len(plane) // cells
    return plane.reshape(cells, step, cells, step, *plane.shape[2:]).mean(axis=(1, 3))


def _colors(pixels: np.ndarray) -> Floats:
    """A color histogram (Swain and Ballard 1991), with four levels a channel."""
    return _root_shares((pixels // 64) @ np.array([16, 4, 1]), 64)


def _edges(gray: Floats) -> tuple[Floats, Floats]:
    """Histograms of oriented gradients (Dalal and Triggs 2005) on a fine grid, and their means on a coarse one."""
    down, right = np.gradient(gray)
    direction = np.arctan2(down, right) / np.pi * _DIRECTIONS
    apart = (direction[..., None] - np.arange(_DIRECTIONS) + _DIRECTIONS / 2) % _DIRECTIONS - _DIRECTIONS / 2
    cells = _means(np.hypot(down, right)[..., None] * (1 - np.abs(apart)).clip(min=0), _CELLS)
    # The constant keeps the noise of a flat cell from counting as much as an edge.
    fine = np.sqrt(cells / (cells.sum(axis=2, keepdims=True) + 0.02))
    return fine, _means(fine, 2)


def _texture(gray: Floats) -> Floats:
    """Uniform local binary patterns, which rotation doesn't change (Ojala and others, 2002)."""
    inner = len(gray) - 2
    brighter = np.array([gray[y : y + inner, x : x + inner] > gray[1:-1, 1:-1] + 0.01 for y, x in _AROUND])
    changes = (brighter != np.roll(brighter, 1, axis=0)).sum(axis=0)
    return _root_shares(np.where(changes <= 2, brighter.sum(axis=0), 9), 10)


def _root_shares(codes: np.ndarray, count: int) -> Floats:
    return np.sqrt(np.bincount(codes.ravel(), minlength=count) / codes.size)
