"""Which background work a project is owed. It is derived from SQL alone, so a lost job only delays it.

Every piece of work has a goal: a short text that spells out what its result depends on.
The work is owed while the goal differs from the one that it last reached.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from annotate_server.learning.cycle import CANDIDATES
from annotate_server.predicting.encoders.encoding import reads_images
from annotate_server.store.sql import columns, imports, projects, work
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.projects import Project
from annotate_server.store.sql.work import Progress

SHARD = 10_000

Piece = tuple[str, int]
"""A kind of work, and its shard or import."""


@dataclass(frozen=True)
class Plan:
    project: Project
    progress: dict[Piece, Progress]
    imports: list[int]
    encodes: bool
    """The project has texts or images, and a model that wants their vectors."""

    @staticmethod
    def load(connection: Connection, project_id: int) -> "Plan":
        project = projects.get(connection, project_id)
        encodes = project.learning.encoder is not None and (
            reads_images(project.learning.encoder) or columns.with_text(connection, project_id)
        )
        return Plan(
            project, work.of(connection, project_id), imports.running(connection, project_id), encodes
        )

    def of(self, kind: str, part: int = 0) -> Progress:
        return self.progress.get((kind, part)) or Progress(kind, part)

    def rows_done(self, kind: str, shard: int) -> int:
        return int((self.of(kind, shard).done or "0").partition(" ")[0])

    @cached_property
    def sizes(self) -> list[int]:
        """How many items each shard has."""
        return [
            min(SHARD, self.project.counts.items - start)
            for start in range(0, self.project.counts.items, SHARD)
        ]

    @cached_property
    def ready(self) -> list[int]:
        """How many items, from the start of each shard, have all the features that the model learns from."""
        kinds = ("featurize", "encode") if self.project.learning.encoder_joined else ("featurize",)
        return [min(self.rows_done(kind, shard) for kind in kinds) for shard in range(len(self.sizes))]

    @property
    def encoded(self) -> int:
        return sum(self.rows_done("encode", shard) for shard in range(len(self.sizes)))

    @property
    def learns_from_vectors(self) -> bool:
        """From when all items have theirs, for as long as new ones can get them."""
        caught_up = self.project.learning.encoder_joined or self.encoded == self.project.counts.items
        return self.encodes and caught_up and not self.encoder_failure

    @property
    def nominates(self) -> bool:
        return self.project.counts.items > CANDIDATES

    @property
    def scored_by(self) -> str:
        picker = self.project.learning.latest_version if self.nominates else None
        return f"predicted by {self.project.learning.served_version}, nominated by {picker}"

    @cached_property
    def encoder_failure(self) -> str | None:
        failed = (each for each in self.progress.values() if each.kind == "encode" and each.abandoned)
        return next((each.error for each in failed), None)

    @cached_property
    def owed(self) -> dict[Piece, str]:
        """The goal of each piece of work that is still to do, those that have waited longest first."""
        owed = {piece: goal for piece, goal in self._goals() if self._lacks(piece, goal)}
        if any(self.ready) and self._lacks(("rank", 0), goal := self._ranking_goal(owed)):
            owed["rank", 0] = goal
        return dict(sorted(owed.items(), key=lambda entry: self.of(*entry[0]).ended_at))

    def _lacks(self, piece: Piece, goal: str) -> bool:
        progress = self.of(*piece)
        return progress.done != goal and not (progress.abandoned and progress.attempted == goal)

    def _goals(self) -> Iterator[tuple[Piece, str]]:
        project = self.project
        yield from ((("ingest", import_id), "all rows") for import_id in self.imports)
        for shard, size in enumerate(self.sizes):
            yield ("featurize", shard), f"{size} rows"
            if self.encodes and not self.encoder_failure:
                yield ("encode", shard), f"{size} rows"
            if project.learning.latest_version and self.ready[shard]:
                yield ("score", shard), f"{self.ready[shard]} rows {self.scored_by}"
        if self.learns_from_vectors != project.learning.encoder_joined:
            yield ("join_encoder", 0), f"at change {project.learning.changes}"
        if project.learning.latest_version and not self.imports and sum(self.ready) == project.counts.items:
            yield ("compare", 0), f"{project.counts.items} items"
        if project.learning.changes and any(self.ready):
            yield ("train", 0), str(project.learning.changes)
        if project.learning.team_version:
            yield ("weigh", 0), f"rules {project.learning.team_version} at change {project.learning.changes}"
        if project.learning.check_ordered_at is not None and any(self.ready):
            yield ("check", 0), str(project.learning.check_ordered_at)

    def _ranking_goal(self, owed: dict[Piece, str]) -> str:
        """The queue is ranked after each retrain, and once more when the whole pool has had its turn."""
        awaited = {"ingest", "featurize", "score"} if self.nominates else {"ingest", "featurize"}
        pool = "some" if any(kind in awaited for kind, _ in owed) else sum(self.ready)
        return f"{pool} items after change {self.of('train').done} by {self.project.learning.latest_version}"
