import json

import pytest

from annotate_server.errors import InvalidInput, TooLarge
from annotate_server.files.preview import preview
from annotate_server.files.reading import ReadOptions, open_table
from annotate_server.predicting.inputs.image_cells import reference
from annotate_server.simulation.datasets import Dataset
from tests.images.drawing import SVG, claiming, in_folders, png, zipped

THREE = {f"set/images/{n}.png": png(n) for n in range(3)}


@pytest.fixture
def read(tmp_path):
    def read(files, **options):
        (tmp_path / "a.zip").write_bytes(zipped(files))
        with open_table(tmp_path / "a.zip", ReadOptions(**options)) as table:
            return list(table.records()), table.report

    return read


def test_subfolders_are_labels_in_a_folder_and_in_its_zip(read, tmp_path):
    files = {
        "pets/cat/a.PNG": png(0),
        "pets/dog/a.png": png(1),
        "pets/new.jpg": png(2),
        "pets/.DS_Store": b"x",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    named = [("cat/a.PNG", "cat"), ("dog/a.png", "dog"), ("new.jpg", None)]
    expected = [(name, {"image": reference(png(n))}, label) for n, (name, label) in enumerate(named)]
    with open_table(tmp_path / "pets") as table:
        assert list(table.records()) == read(files)[0] == expected
        assert table.image(reference(png(1))) == png(1)
    assert read(files, label_column="")[0] == [(name, data, None) for name, data, _ in expected]


def test_a_lone_subfolder_is_a_label_on_request_and_always_part_of_the_id(read):
    records, report = read({"pets/cat/a.png": png(0)})
    assert records == [("cat/a.png", {"image": reference(png(0))}, None)]
    assert "label_column" in report.notes[0]
    assert read({"pets/cat/a.png": png(0)}, label_column="folder")[0][0].label == "cat"


@pytest.mark.parametrize(
    ("name", "table", "ids"),
    [
        ("labels.csv", "file,label\nimages/0.png,a\nimages/1.png,b\n", ["images/0.png", "images/1.png"]),
        (
            "Train.csv",
            "\ufeffLabel;Filename\r\na;0.png\r\nb;.\\images\\1.png\r\n",
            ["0.png", ".\\images\\1.png"],
        ),
        ("labels.csv", "id,label\n0,a\n1,b\n", ["0", "1"]),
        ("labels.csv", "id,image,label\nx,0.png,a\ny,1.png,b\n", ["x", "y"]),
        (
            "metadata.jsonl",
            '{"file_name": "0.png", "label": "a"}\n{"file_name": "1.png", "label": "b"}',
            ["0.png", "1.png"],
        ),
    ],
)
def test_a_table_names_the_files(read, name, table, ids):
    records, _ = read({**THREE, f"set/{name}": table, "set/README.txt": "Hello"})
    data = [{"image": reference(png(n))} for n in range(3)]
    assert records == list(zip([*ids, "images/2.png"], data, ["a", "b", None], strict=True))


def test_only_columns_of_different_images_become_images(read):
    table = "id,front,back,note\n0.png,images/0.png,1.png,2.png\n1.png,images/1.png,2.png,ok\n2.png,images/2.png,,ok\n"
    first = read({**THREE, "set/labels.csv": table})[0][0]
    assert first == ("0.png", {"front": reference(png(0)), "back": reference(png(1)), "note": "2.png"}, None)


def test_what_is_left_out_is_counted_and_named(read):
    table = "file,size,label\n0.png,4,a\ngone.png,5,a\nbad.png,6,b\n/etc/hostname,7,b\n"
    records, report = read({"0.png": png(0), "bad.png": SVG, "labels.csv": table})
    assert records == [("0.png", {"size": "4", "image": reference(png(0))}, "a")]
    assert sum(each.count for each in report.passed_over) == 3
    assert "'gone.png', 'bad.png', '/etc/hostname'" in report.notes[-1]


def test_a_table_about_something_else_is_left_out(read):
    records, report = read({**THREE, "set/prices.csv": "a,b\nx,y\n", "set/logo.svg": SVG})
    assert (len(records), report.format, report.passed_over[0].count) == (3, "zip", 2)


@pytest.mark.parametrize(
    ("files", "kind", "cause"),
    [
        ({**THREE, "huge.png": claiming(9000, 9000)}, TooLarge, "'huge.png'.*pixels"),
        ({**THREE, "heavy.png": bytes(33 * 2**20)}, TooLarge, "'heavy.png'.*32 MB"),
        ({**THREE, "labels.csv": "name,label\nx,a\n"}, InvalidInput, "No column of 'labels.csv'"),
        ({"a.png": SVG}, InvalidInput, "None of the images"),
    ],
)
def test_what_is_refused(read, files, kind, cause):
    with pytest.raises(kind, match=cause):
        read(files)


def test_a_preview_has_every_class_and_the_simulator_every_image(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped(in_folders(104)))
    seen = preview(tmp_path / "a.zip", ReadOptions())
    assert seen["labels"] == [{"name": "across", "count": 52}, {"name": "upright", "count": 52}]
    assert (seen["columns"][0]["suggested_kind"], seen["advice"]) == ("image", [])
    assert seen["items"][0]["data"]["image"].startswith("data:image/png;base64,")
    assert len({row.tobytes() for row in Dataset.read(tmp_path / "a.zip").features.numbers}) == 104


@pytest.mark.parametrize(
    ("lists", "kind"),
    [([[0.5, 1], [1, 2]], "vector"), ([[1, 5], [3], [2, 9]], "text"), ([["a", "b"], ["c", "d"]], "text")],
)
def test_lists_of_tags_are_no_vectors(tmp_path, lists, kind):
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"v": each}) for each in lists))
    assert preview(tmp_path / "a.jsonl", ReadOptions())["columns"][0]["kind"] == kind
