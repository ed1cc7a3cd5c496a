"""`annotate serve`."""

from pathlib import Path
from typing import Any

import click

from annotate_server.cli import options
from annotate_server.settings import Settings


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--classes", help="The classes, with commas between them.  [default: the labels in FILE]")
@click.option("--project", help="The project's name.  [default: the name of FILE]")
@click.option("--id-column", help="The column of FILE that holds ids.  [default: id]")
@click.option(
    "--label-column", help="The column of FILE that holds labels, or '' for none.  [default: label]"
)
@options.serving
def serve(
    file: Path | None,
    classes: str | None,
    project: str | None,
    id_column: str | None,
    label_column: str | None,
    **flags: Any,
) -> None:
    """Start Redis, the workers and the web server.

    With FILE, also make a project of its rows. The same command again resumes that project.
    """
    if file is None and any(value is not None for value in (classes, project, id_column, label_column)):
        raise click.UsageError("--classes, --project, --id-column and --label-column need a FILE.")
    from annotate_server.cli.first_project import FirstProject
    from annotate_server.cli.server import run

    columns = {"id_column": id_column, "label_column": label_column}
    names = None if classes is None else [name for name in classes.split(",") if name.strip()]
    reading = {name: value for name, value in columns.items() if value is not None}
    run(Settings.load(**flags), FirstProject(file, project, names, reading) if file else None)
