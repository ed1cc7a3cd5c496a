"""The RQ jobs. Each takes a project's id and a shard's or import's, and does nothing if its work is not owed."""

from functools import cache

from annotate_server.label_studio import sync as label_studio
from annotate_server.labeling.items import ingesting
from annotate_server.labeling.review import weighing, wrong_labels
from annotate_server.labeling.services import Services
from annotate_server.labeling.training import comparing, fitting, ranking, scoring, shards
from annotate_server.labeling.work import dispatch
from annotate_server.settings import Settings

_WAIT_FOR_RANKING_SECONDS = 60


@cache
def services() -> Services:
    return Services.open(Settings.load())


def ingest(project_id: int, import_id: int) -> None:
    _run(project_id, "ingest", import_id, ingesting.ingest)


def featurize(project_id: int, shard: int) -> None:
    _run(project_id, "featurize", shard, shards.featurize)


def encode(project_id: int, shard: int) -> None:
    _run(project_id, "encode", shard, shards.encode)


def join_encoder(project_id: int, part: int) -> None:
    _run(project_id, "join_encoder", part, shards.join_encoder)


def train(project_id: int, part: int) -> None:
    if dispatch.perform(services(), project_id, ("train", part), fitting.train):
        # Ranking here, with the new model still in memory, spares annotators the wait for another job.
        dispatch.perform(services(), project_id, ("rank", part), ranking.rank, _WAIT_FOR_RANKING_SECONDS)
        dispatch.wake(services(), project_id)


def score(project_id: int, shard: int) -> None:
    _run(project_id, "score", shard, scoring.score)


def compare(project_id: int, part: int) -> None:
    _run(project_id, "compare", part, comparing.compare)


def weigh(project_id: int, part: int) -> None:
    _run(project_id, "weigh", part, weighing.weigh)


def check(project_id: int, part: int) -> None:
    _run(project_id, "check", part, wrong_labels.check)


def rank(project_id: int, part: int) -> None:
    _run(project_id, "rank", part, ranking.rank)


def sync(project_id: int, _part: int) -> None:
    label_studio.run(services(), project_id)


def _run(project_id: int, kind: str, part: int, action: dispatch.Action) -> None:
    if dispatch.perform(services(), project_id, (kind, part), action):
        dispatch.wake(services(), project_id)
