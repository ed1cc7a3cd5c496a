"""`annotate backup`."""

from pathlib import Path

import click

from annotate_server.cli import options


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.data_dir
def backup(file: Path, data_dir: Path | None) -> None:
    """Write all that can't be rebuilt to FILE, a zip. It holds secrets, so only you can read it.

    The server may be running or stopped.
    """
    from annotate_server.cli import steps
    from annotate_server.cli.named_project import find_installation
    from annotate_server.labeling.operations import backups

    services = find_installation(data_dir)
    with steps.shown() as report:
        outcome = backups.back_up(services, file, report)
    click.echo(f"Backed up to {file}. {steps.contents(outcome.manifest)}")
    if outcome.lost:
        click.echo(
            f"Warning: files missing from the data folder, and so from the backup: {len(outcome.lost):,}. "
            f"The first is {outcome.lost[0]}",
            err=True,
        )
