import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from annotate_server.errors import InvalidInput, TooLarge
from annotate_server.learning import drift
from annotate_server.predicting.inputs import image_features, images
from annotate_server.predicting.inputs.columns import Column
from annotate_server.predicting.inputs.features import Features
from annotate_server.predicting.inputs.featurizing import featurize
from tests.images.drawing import SVG, claiming, png, saved, stripes, url

GRAY = np.asarray(stripes(1).convert("L"))


def pixels(content):
    return np.asarray(images.decoded(content, 100)).astype(int)


@pytest.mark.parametrize("format", images.FORMATS)
def test_every_format_gives_the_same_picture(format):
    content = saved(Image.fromarray(GRAY), format)
    assert images.format_of(content) == format.lower()
    assert np.abs(pixels(content) - GRAY[..., None]).mean() < 4


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_a_turned_photo_is_shown_upright_and_without_its_metadata(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "private"
    content = saved(stripes(1).transpose(Image.Transpose.ROTATE_90), format, exif=exif)
    shown = images.rendition(content, 100)
    assert np.abs(pixels(shown) - np.asarray(stripes(1))).mean() < 6
    assert (b"private" in content, b"private" in shown) == (True, False)


@pytest.mark.parametrize(("format", "top"), [("PNG", 65535), ("TIFF", 65535), ("PNG", 4095)])
def test_deep_gray_is_scaled_and_not_clipped(format, top):
    deep = Image.fromarray(np.rint(GRAY * (top / 255)).astype(np.uint16))
    assert np.array_equal(pixels(saved(deep, format))[..., 0], GRAY)


@pytest.mark.parametrize("ink", [0, 255])
def test_a_drawing_on_a_transparent_ground_stays_visible(ink):
    drawing = np.dstack([np.full_like(GRAY, ink), (np.median(GRAY) < GRAY) * np.uint8(255)])
    assert set(np.unique(pixels(saved(Image.fromarray(drawing))))) == {ink, 204}


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "kind", "cause"),
    [
        (SVG, InvalidInput, "none of these formats"),
        (saved(stripes(0), "EPS"), InvalidInput, "none of these formats"),
        (png(0)[:900], InvalidInput, "damaged"),
        (claiming(8001, 8000), TooLarge, "64,000,000 pixels"),
        (claiming(10**6, 10**6), TooLarge, "64,000,000 pixels"),
        (png(0) + bytes(32 * 2**20), TooLarge, "32 MB"),
    ],
    ids=["svg", "postscript", "cut off", "many pixels", "a bomb", "many bytes"],
)
def test_what_is_refused(content, kind, cause):
    with pytest.raises(kind, match=cause):
        images.check(content)


@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from(["1", "L", "P", "RGBA", "CMYK", "F", "I"]))
def test_any_size_and_mode_has_finite_features_and_a_rendition(width, height, mode):
    content = saved(stripes(width).resize((width, height)).convert(mode), "TIFF")
    features = image_features.describe(content)
    assert features.shape == (image_features.WIDTH,) and np.isfinite(features).all()
    assert max(Image.open(io.BytesIO(images.rendition(content, 20))).size) == min(20, max(width, height))


def test_features_depend_on_no_other_item_and_survive_new_columns():
    columns = [Column("photo", "image"), Column("v", "vector", 2), Column("age", "number")]
    rows = [{"photo": url(png(0))}, {"photo": url(png(1)), "v": [1, 2.5], "age": 7}, {"v": "[3, 4]"}]
    apart = Features.concatenate([featurize(rows[:1], columns[:1]), featurize(rows[1:], columns)])
    np.testing.assert_array_equal(apart.numbers, featurize(rows, columns).numbers)
    assert apart.numbers[1, -3:].tolist() == [1, 2.5, 7]


def test_drift_names_the_right_column_beside_vectors():
    columns, chance = [Column("v", "vector", 3), Column("age", "number")], np.random.default_rng(0)
    recent = np.arange(300) >= 150

    def found(in_vector, in_age):
        noise = chance.normal(size=(300, 4)) + np.outer(recent, [in_vector, 0, 0, in_age])
        features = featurize([{"v": row[:3], "age": row[3]} for row in noise.tolist()], columns)
        return [(each.where, each.column) for each in drift.differences(features, recent, columns, None)]

    assert (found(3, 0), found(0, 3)) == ([("content", None)], [("column", "age")])
