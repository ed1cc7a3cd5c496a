"""The work that puts the strategy's best items at the head of the queue."""

import numpy as np

from annotate_server.labeling.annotating.batches import LARGEST
from annotate_server.labeling.services import Services
from annotate_server.labeling.training import fitting
from annotate_server.labeling.training.pool import Pool
from annotate_server.labeling.work.plan import SHARD, Plan
from annotate_server.predicting.inputs.features import Integers
from annotate_server.queue import ranking
from annotate_server.store.sql import answers, items, projects

NOMINATED = 3_000


def rank(services: Services, plan: Plan, _part: int) -> None:
    project, pool, version = (
        plan.project,
        Pool(services, plan, skimming="rank"),
        plan.project.learning.latest_version,
    )
    picker = fitting.picker(services, plan, pool)
    candidates = _candidates(services, plan, pool)
    if len(candidates):
        features = pool.take(candidates, project.learning.learned_encoder)
        candidates = candidates[picker.order(features, picker.score(features), min(LARGEST, len(candidates)))]
    ranking.swap(services.redis, project.uid, candidates.tolist(), version)
    with services.database.write() as connection:
        projects.set_learning(connection, project, ranked_version=version)


def _candidates(services: Services, plan: Plan, pool: Pool) -> Integers:
    """Rising positions of items that may be picked actively. Skipped items are left to the end of the queue."""
    project, positions = plan.project, pool.ready
    with services.database.read() as connection:
        taken = [each.position for each in answers.every(connection, project.id) if each.is_dealt_with]
        positions = positions[np.isin(positions, taken, invert=True)]
        if plan.nominates and len(positions) > NOMINATED:
            positions = _nominated(plan, pool, positions)
        reserved = items.drawn_under(connection, project.id, positions.tolist(), project.settings.reserve)
    return positions[np.isin(positions, reserved, invert=True)]


def _nominated(plan: Plan, pool: Pool, positions: Integers) -> Integers:
    """The best by the shards' scores, however old, and as many at random for what the new model sees anew."""
    priorities = np.full(plan.project.counts.items, -np.inf, np.float32)
    for shard, size in enumerate(plan.sizes):
        if stored := pool.file("scores", shard):
            known = stored["priorities"][:size]
            priorities[shard * SHARD : shard * SHARD + len(known)] = known
    scored = positions[priorities[positions] > -np.inf]
    half = NOMINATED // 2
    best = scored[np.argpartition(-priorities[scored], half)[:half]] if len(scored) > half else scored
    random = np.random.default_rng([plan.project.settings.seed, plan.project.learning.changes])
    return np.union1d(best, random.choice(positions, NOMINATED - len(best), replace=False))
