import pytest

from annotate_server.labeling.projects import catalog
from annotate_server.store.sql import columns
from tests.running import texts


@pytest.fixture(scope="module")
def project(idle_server):
    return idle_server.admin.project(texts(3)[0])


def item(data):
    return f'{{"items": [{{"id": "new", "data": {{"text": "fine"}}}}, {{"id": "x", "data": {data}}}]}}'


def label(fields):
    return f'{{"labels": [{{"item": "t0", "label": "sport"}}, {{{fields}}}]}}'


@pytest.mark.parametrize(
    ("path", "body", "code", "cause"),
    [
        ("items", '{"items": [', 400, "not valid JSON"),
        ("items", b"\xff\xfe{}", 400, "not valid JSON"),
        ("items", "[" * 100_000, 400, "nested too deeply"),
        ("items", "[]", 422, "Invalid input type"),
        ("items", "", 422, "items: Missing"),
        ("items", item('{"a": NaN}'), 400, "NaN"),
        ("items", item('{"a": 1e999}'), 422, "finite number"),
        ("items", item('{"a": ' + "9" * 5000 + "}"), 400, "not valid JSON"),
        ("items", item('{"a": [1]}'), 422, 'items.1.data: "a" must be text'),
        ("items", item('{"a": "\\ud800"}'), 400, "surrogate"),
        ("items", item('{"a": "' + "x" * 1_000_001 + '"}'), 422, "1,000,000 characters"),
        ("items", '{"items": [{"id": "a\\u0000", "data": {}}]}', 422, "NUL"),
        ("items", '{"items": [' + ",".join(["{}"] * 10_001) + "]}", 422, "At most 10,000"),
        (
            "items",
            '{"items": [{"id": "new", "data": {}}, {"id": "t1", "data": {"text": "other"}}]}',
            409,
            '"t1"',
        ),
        ("items", '{"items": [{"id": "n", "data": {"a": 1}}, {"id": "n", "data": {"a": 2}}]}', 409, '"n"'),
        ("items", '{"items": [{"id": "new", "data": {}, "label": "golf"}]}', 422, '"golf"'),
        ("labels", label('"item": "t1", "label": "golf"'), 422, '"golf". The classes are: sport, food'),
        ("labels", label('"item": "t9", "label": "food"'), 422, 'Unknown item "t9"'),
        ("labels", label('"item": "t1"'), 422, "labels.1.label: Missing"),
        ("labels", label('"item": "t1", "action": "skip", "label": "food"'), 422, "takes no class"),
        ("labels", label('"item": "t1", "lable": "food"'), 422, "lable: Unknown field"),
        ("batches", '{"size": 0}', 422, "size"),
        ("batches", '{"size": 1001}', 422, "1000"),
        ("batches", '{"size": "ten"}', 422, "size"),
        ("predictions", '{"items": [{"data": {}}]}', 409, "no model yet"),
        ("nothing", "{}", 404, "nothing at"),
        ("history", "{}", 405, "not allowed"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_cause_and_changes_nothing(idle_server, project, path, body, code, cause):
    admin = idle_server.admin
    reply = admin.post(f"{project}/{path}", content=body)
    assert (reply.status_code, reply.json()["code"]) == (code, code)
    assert cause in reply.json()["message"]
    assert admin.ok("GET", project)["counts"] == {"items": 3, "labeled": 0}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "a/b"}, "can't name a project"),
        ({"name": ".."}, "can't name a project"),
        ({"classes": ["one"]}, "from 2"),
        ({"classes": ["Yes", " yes"]}, "twice"),
        ({"classes": ["a", " "]}, "needs a name"),
        ({"model": "oracle"}, "no model named 'oracle'"),
        ({"strategy": "guess"}, "no strategy named 'guess'"),
        ({"random_share": 1.5}, "random_share"),
        ({"positive_class": "c"}, 'Unknown class "c"'),
        ({"members": ["nobody"]}, '"nobody"'),
    ],
)
def test_a_bad_project_is_not_made(idle_server, options, cause):
    reply = idle_server.admin.post("/projects", json={"name": "refused", "classes": ["a", "b"], **options})
    assert reply.status_code == 422
    assert cause in reply.json()["message"]
    assert idle_server.admin.get("/projects/refused").status_code == 404


def test_a_body_past_the_limit_is_refused(idle_server, project):
    reply = idle_server.admin.post(f"{project}/items", content=b" " * (65 * 2**20))
    assert reply.status_code == 413
    assert "64 MB" in reply.json()["message"]


def test_a_nul_in_the_address_is_refused(idle_server):
    assert idle_server.admin.get("/projects/a%00b").status_code == 422


def test_columns_are_limited_over_all_items(idle_server, project):
    items = [{"id": f"w{row}", "data": {f"c{row}-{n}": 1 for n in range(50)}} for row in range(401)]
    reply = idle_server.admin.post(f"{project}/items", json={"items": items})
    assert (reply.status_code, "20,000 columns" in reply.json()["message"]) == (413, True)


def test_a_long_run_of_digits_is_read_and_a_stray_label_is_not_learned_from(idle_server):
    project = idle_server.admin.project(
        [{"id": "1", "data": {"code": "1" * 900_000 + "x", "label": "sport"}}]
    )
    stored = catalog.named(idle_server.services, project.rpartition("/")[2])
    with idle_server.services.database.read() as connection:
        assert columns.kinds(connection, stored.id) == {"code": "text", "label": "shown"}
