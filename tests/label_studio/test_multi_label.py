"""A multi-label project of ours, in Label Studio."""

from annotate_server.label_studio import callbacks
from tests.api.test_multi_label import CLASSES, ITEMS, TRUTH
from tests.label_studio.shapes import config, result


def test_ours_gets_a_multiple_choice_that_may_stay_empty_and_must_stay_multiple(
    idle_server, stand_in, connect
):
    ours = idle_server.admin.project(ITEMS[:3], multi_label=True)
    link = connect(url=stand_in.url, project=ours.removeprefix("/projects/"))
    made = stand_in.project["label_config"]
    assert 'choice="multiple"' in made
    assert "required" not in made
    link.sync()
    stand_in.project["label_config"] = config()
    assert 'choice="multiple"' in link.sync(error=True)["error"]


def test_a_single_choice_cant_feed_it(idle_server, stand_in):
    name = idle_server.admin.project(multi_label=True).removeprefix("/projects/")
    asked = {"url": f"{stand_in.url}/projects/7", "token": stand_in.token, "project": name}
    reply = idle_server.admin.post("/label-studio/links", json=asked)
    assert (reply.status_code, "takes one choice" in reply.text) == (409, True)


def test_suggestions_tick_every_predicted_class(stand_in, connect):
    stand_in.project["label_config"] = config(CLASSES, "multiple")
    for name, task in stand_in.fill(ITEMS[:60]).items():
        stand_in.annotate(task, *TRUTH[name])
    link = connect(mode="suggest")
    link.admin.ok("PATCH", link.path, model="auto")
    link.sync()
    link.learn()
    texts = "match goal coach league striker soup bread recipe oven flavor", "note 7000"
    tasks = [{"id": 9000 + number, "data": {"text": text}} for number, text in enumerate(texts)]
    found = callbacks.suggest(link.services, link.link, tasks)
    assert [each["result"] for each in found] == [result("sport", "food"), []]
    assert all(0.3 < each["score"] <= 1 for each in found)
