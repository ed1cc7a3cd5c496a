"""A bar for each step of a backup or restore, and the line that sums it up."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeRemainingColumn

from annotate_server.labeling.operations.backups import Report
from annotate_server.store.backup.backup_file import Manifest


@contextmanager
def shown() -> Iterator[Report]:
    """Meanwhile SIGTERM acts as Ctrl-C does, so that what is half written is removed."""
    console, tasks = Console(stderr=True), dict[str, TaskID]()
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bars = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)

    def report(step: str, done: int, total: int) -> None:
        if step not in tasks:
            tasks[step] = bars.add_task(step, total=total)
        bars.update(tasks[step], completed=done, total=total)

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with bars:
            yield report
    finally:
        signal.signal(signal.SIGTERM, before)


def contents(manifest: Manifest) -> str:
    rows = {name: entry.rows for name, entry in manifest.tables.items()}
    return (
        f"Projects: {rows['projects']:,}. Items: {rows['items']:,}. "
        f"Entries of label history: {rows['labels']:,}. Files: {manifest.files:,}."
    )
