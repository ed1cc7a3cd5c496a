"""From rows to features, and from features to a matrix."""

import gc
import math
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from annotate_server.predicting.inputs.columns import Column, as_number, infer_columns, infer_kind
from annotate_server.predicting.inputs.features import Features
from annotate_server.predicting.inputs.featurizing import featurize, texts
from annotate_server.predicting.inputs.matrices import FARTHEST, TEXT_LENGTH, Vectorizer, used_columns

COLUMNS = [Column("size", "number"), Column("kind", "category"), Column("text", "text")]
VALUES = st.none() | st.text(max_size=12) | st.integers() | st.floats()
ROWS = st.lists(
    st.fixed_dictionaries({}, optional=dict.fromkeys(["size", "kind", "text"], VALUES)), max_size=6
)


def same(a, b):
    def equal(x, y):
        return (
            x.shape == y.shape and not (x != y).nnz
            if sparse.issparse(x)
            else np.array_equal(x, y, equal_nan=True)
        )

    return all(map(equal, a.__getstate__().values(), b.__getstate__().values()))


def written(*sentences):
    return featurize([{"text": sentence} for sentence in sentences], COLUMNS[2:])


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("41", 41),
        (" -1.5e2 ", -150),
        (".5", 0.5),
        (3, 3),
        ("1e999", 1e30),
        (10**400, 1e30),
        (-math.inf, -1e30),
    ],
)
def test_numbers_are_read(value, expected):
    assert as_number(value) == expected


@pytest.mark.parametrize("value", [None, "", "?", "nan", "inf", "1_000", "12 kg", math.nan])
def test_anything_else_is_a_missing_number(value):
    assert math.isnan(as_number(value))


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("age", ["31", 40, "?", None, "N/A", 2.5], "number"),
        ("color", ["red", "blue"] * 5, "category"),
        ("review", [f"It was number {n} of the things that I bought" for n in range(10)], "text"),
        ("title", ["一", "二", "三", "四"], "text"),
        ("Text", ["1", "2"], "text"),
        ("blank", [None, "", "  "], None),
    ],
)
def test_kinds_are_inferred(name, values, kind):
    assert infer_kind(name, values) == kind


def test_columns_come_in_order_of_appearance_and_without_empty_ones():
    rows = [{"b": 1, "empty": None}, {"text": "hello", "b": 2}]
    assert infer_columns(rows) == [Column("b", "number"), Column("text", "text")]


@pytest.mark.parametrize(
    ("sentence", "word", "other"),
    [
        ("The parcel, late again!", "PARCEL", "letter"),
        ("посылка опять опоздала", "Посылка", "письмо"),
        ("पार्सल फिर देर से आया", "पार्सल", "पत्र"),
        ("وصل الطَّرد متأخرا، مرة أخرى", "متأخرا", "رسالة"),
        ("外卖又迟到了", "迟到", "好吃"),
        ("荷物がまた遅れた", "荷物", "手紙"),
        ("พัสดุมาช้า", "ช้า", "เร็ว"),
        ("택배가 또 늦었다", "늦었다", "편지"),
        ("late😡😡", "😡", "😀"),
        ("cafe\u0301 ＬＡＴＥ", "café late", "tea"),
    ],
)
def test_words_are_found_in_any_script(sentence, word, other):
    whole, part, unrelated = (set(row.indices) for row in written(sentence, word, other).words)
    assert part
    assert part <= whole
    assert not unrelated & whole


def test_a_word_counts_apart_in_each_column():
    columns = [Column("title", "text"), Column("body", "text")]
    in_title, in_body = featurize([{"title": "refund"}, {"body": "refund"}], columns).words
    assert in_title.nnz == in_body.nnz == 1
    assert in_title.indices != in_body.indices
    assert texts([{"title": "a", "body": "b"}, {"body": "c"}], columns) == ["a\nb", "c"]


def test_a_mixed_item_fills_each_block_and_a_shown_column_none():
    rows = [
        {"size": "2", "kind": "A", "text": "hi there", "note": 1},
        {"size": "2", "kind": "A", "text": "hi there"},
        {},
    ]
    features = featurize(rows, [*COLUMNS, Column("note", "shown")])
    assert same(features.take(slice(0, 1)), features.take(slice(1, 2)))
    assert np.array_equal(features.numbers, [[2], [2], [np.nan]], equal_nan=True)
    assert (features.categories[:, 0] > 0).tolist() == [True, True, False]
    assert features.words.getnnz(axis=1).tolist() == [3, 3, 0]
    assert features.digests[0] != features.digests[2]


@settings(max_examples=15)
@given(ROWS, ROWS)
def test_a_rows_features_depend_on_no_other_row_and_give_a_finite_matrix(first, second):
    parts = featurize(first, COLUMNS), featurize(second, COLUMNS)
    together = featurize(first + second, COLUMNS)
    assert same(together, Features.concatenate(parts))
    matrix = Vectorizer(parts[0]).transform(together)
    assert matrix.shape[0] == len(together)
    assert np.isfinite(matrix.data).all()


def test_older_rows_are_padded_as_missing():
    row = {"size": 1, "kind": "a", "text": "b"}
    older, newer = featurize([{"size": 1}], COLUMNS[:1]), featurize([row], COLUMNS)
    assert same(Features.concatenate([older, newer]), featurize([{"size": 1}, row], COLUMNS))


def test_a_table_is_scaled_imputed_and_spread_as_in_the_pool():
    columns = [Column("size", "number"), Column("flag", "number"), Column("kind", "category")]
    cells = (
        [(10, 0, "a"), (30, 0, "a"), (None, 0, "a"), (None, 1, "a")],
        [(40, 1, "a"), (None, 0, "b"), (1e9, 0, None)],
    )
    pool, asked = (
        featurize([dict(zip(["size", "flag", "kind"], c, strict=True)) for c in rows], columns)
        for rows in cells
    )
    expected = [
        [2, 0.75, 0, 1],
        [0, -0.25, 1, 0],
        [FARTHEST, -0.25, 0, 0],
    ]  # size, flag, size is missing, kind is a
    assert Vectorizer(pool).transform(asked).tolist() == expected


def test_a_rare_word_weighs_more_and_an_unseen_one_most():
    vectorizer = Vectorizer(written("the cat", "the dog", "the end"))
    weights = vectorizer.words.transform(written("the", "cat", "zebra").words).data
    assert weights == pytest.approx(np.log(2) * (1 + np.log([4 / 4, 4 / 2, 4 / 1])))
    matrix = vectorizer.transform(written("the cat " * 40, ""))
    assert sparse.linalg.norm(matrix, axis=1) == pytest.approx([TEXT_LENGTH, 0])


def test_a_great_many_categories_stay_sparse():
    pool = featurize([{"kind": f"k{n}"} for n in range(600)], COLUMNS[1:2])
    matrix = Vectorizer(pool).transform(pool)
    assert sparse.issparse(matrix)
    assert sorted(matrix.indices) == list(range(600))


def test_the_fullest_columns_are_kept():
    matrix = sparse.csr_matrix([[0, 1, 1, 0, 1], [0, 0, 1, 0, 1], [0, 0, 0, 0, 1]])
    assert used_columns(matrix).tolist() == [1, 2, 4]
    assert used_columns(matrix, most=2).tolist() == [2, 4]


def test_taken_rows_reuse_a_result_without_keeping_their_source_alive():
    calls, source, rows = [], Features.from_array(np.arange(6.0)[:, None]), np.array([5, 1, 3, 2])

    def doubled(features):
        calls.append(len(features))
        return 2 * features.numbers

    source.mapped("doubled", doubled)
    some = source.take(rows)
    rows[:] = 0
    assert some.take(np.array([True, False, True, False])).mapped("doubled", doubled).tolist() == [[10], [6]]
    assert calls == [6]
    source = weakref.ref(source)
    gc.collect(0)
    assert source() is None
    assert some.mapped("doubled", doubled).tolist() == [[10], [2], [6], [4]]
