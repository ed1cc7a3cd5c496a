"""The work that turns a shard's items into files of features and vectors. No item is done twice."""

import time
from dataclasses import fields

import numpy as np

from annotate_server.errors import Unavailable
from annotate_server.labeling.plan import SHARD, Plan
from annotate_server.labeling.pool import Pool, encoder_of
from annotate_server.labeling.services import Services
from annotate_server.labeling.work import Hopeless
from annotate_server.learning import featurizing
from annotate_server.learning.features import Features
from annotate_server.store import projects

_FEATURIZED_AT_ONCE = 1000
_ENCODED_AT_ONCE = 100
_ENCODING_SECONDS = 5.0  # a job then ends, so that progress shows and other work gets its turn


def featurize(services: Services, plan: Plan, shard: int) -> None:
    pool, folder = Pool(services, plan), services.folder(plan.project)
    stored = folder.load("features", shard)
    parts = [Features(**stored).take(slice(plan.sizes[shard]))] if stored else []
    missing = range(shard * SHARD + sum(map(len, parts)), shard * SHARD + plan.sizes[shard])
    for start in range(0, len(missing), _FEATURIZED_AT_ONCE):
        parts.append(
            featurizing.featurize(pool.rows(missing[start : start + _FEATURIZED_AT_ONCE]), pool.columns)
        )
    features = Features.concatenate(parts)
    folder.save("features", shard, {block.name: getattr(features, block.name) for block in fields(features)})


def encode(services: Services, plan: Plan, shard: int) -> str:
    project, pool, folder = plan.project, Pool(services, plan), services.folder(plan.project)
    assert project.encoder, "the plan has no such work without an encoder"
    try:
        encoder = encoder_of(project.encoder)
    except Unavailable as error:
        raise Hopeless(str(error)) from error
    stored, size = folder.load("vectors", shard), plan.sizes[shard]
    parts = [stored["vectors"][:size]] if stored and stored["file"] == encoder.name else []
    deadline = time.monotonic() + _ENCODING_SECONDS
    while (done := sum(map(len, parts))) < size and time.monotonic() < deadline:
        rows = pool.rows(range(shard * SHARD + done, shard * SHARD + min(size, done + _ENCODED_AT_ONCE)))
        parts.append(encoder.encode(featurizing.texts(rows, pool.columns)))
    vectors = np.concatenate(parts, dtype=np.float16)
    folder.save("vectors", shard, {"encoder": project.encoder, "file": encoder.name, "vectors": vectors})
    return f"{done} rows"


def join_encoder(services: Services, plan: Plan, _part: int) -> None:
    """Have the model start or stop learning from the vectors."""
    with services.database.write() as connection:
        project = projects.get(connection, plan.project.id, lock=True)
        projects.retrain(
            connection, project, encoder_joined=bool(project.encoder) and plan.learns_from_vectors
        )
