"""From the votes on an item to its one answer."""

from collections import Counter
from collections.abc import Mapping

from annotate_server.store import answers, items, projects, withdrawals
from annotate_server.store.answers import Answer
from annotate_server.store.classes import Classes
from annotate_server.store.database import Connection
from annotate_server.store.labels import Label, Vote
from annotate_server.store.projects import Project


def decide(
    latest: Label, key: float, votes: Mapping[int, Vote], before: Answer | None, known: Classes
) -> Answer:
    """The commonest vote wins, and the newest breaks a tie."""
    newest_first = sorted(votes.values(), key=lambda vote: -vote.label_id)
    tally = Counter(
        tuple(sorted({known.current(each).id for each in vote.class_ids}))
        for vote in newest_first
        if vote.class_ids is not None
    )
    class_ids = list(tally.most_common(1)[0][0]) if tally else None
    source = before.source if before and class_ids != latest.class_ids else latest.source
    skipped = bool(votes) and not tally
    return Answer(latest.position, class_ids, key, source, latest.pick, latest.drawn_from, skipped)


def store(
    connection: Connection,
    locked: Project,
    before: Mapping[int, Answer],
    after: Mapping[int, Answer],
    causes: Mapping[int, Label],
) -> int:
    """Write new answers, open and close their items, and keep the counters. Returns the changes to learn from."""
    if not after:
        return 0
    answers.put(connection, locked.id, list(after.values()))
    had = {at for at in after if at in before and before[at].class_ids is not None}
    has = {at for at, answer in after.items() if answer.class_ids is not None}
    items.set_open(connection, locked.id, list(has - had), False)
    items.set_open(connection, locked.id, list(had - has), True)
    gone = withdrawals.among(connection, locked.id, list(after)) if locked.withdrawn_count else set()
    counters = {"labeled_count": locked.labeled_count + len(has - gone) - len(had - gone)}
    if any(label.action == "undo" for label in causes.values()):
        counters["pool_version"] = locked.pool_version + 1
    projects.retrain(connection, locked, len(after), **counters)
    return len(after)
