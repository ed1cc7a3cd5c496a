"""A simulation in the terminal: progress on standard error, and tables on standard output."""

import re
from collections.abc import Sequence
from pathlib import Path

import joblib
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.status import Status
from rich.table import Table

from annotate_server.simulation import tables
from annotate_server.simulation.datasets import Dataset
from annotate_server.simulation.experiments import simulate
from annotate_server.simulation.protocols import Protocol
from annotate_server.simulation.results import Results
from annotate_server.simulation.runs import Method

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def busy(doing: str) -> Status:
    return Console(stderr=True).status(doing)


def watch(
    datasets: Sequence[Dataset],
    methods: Sequence[Method],
    protocol: Protocol,
    notes: Sequence[str],
    jobs: int | None,
    checkpoint: Path | None,
) -> Results:
    """Print the notes, simulate under a progress bar, and print the tables."""
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 160  # a log or a pipe needs no folded rows
    for note in notes:
        console.print(_plain(note), soft_wrap=True)
    total = len(datasets) * len(methods) * protocol.n_trials
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as bar:
        task, jobs = bar.add_task("Runs", total=total), min(jobs or joblib.cpu_count(), total)
        results = Results(
            simulate(
                datasets,
                methods,
                protocol,
                jobs=jobs,
                checkpoint=checkpoint,
                progress=lambda _: bar.advance(task),
            )
        )
    each = [table for dataset in results.datasets for table in tables.on_dataset(results, dataset)]
    for table in each + tables.across_datasets(results):
        _show(console, table)
    return results


def _show(console: Console, table: tables.Table) -> None:
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in table.head:
        shown.add_column(title, overflow="fold")
    for row in table.rows:
        shown.add_row(*map(_plain, row))
    console.print(f"\n{_plain(table.title)}", style="bold")
    console.print(shown)
    console.print(_plain(table.note), style="dim")


def _plain(text: str) -> str:
    """A file's own text must not be able to send commands to the terminal."""
    return _CONTROLS.sub(" ", text)
