"""`annotate worker`."""

import os
from pathlib import Path

import click

from annotate_server import processes
from annotate_server.cli import options
from annotate_server.errors import Unavailable
from annotate_server.settings import Settings


@click.command()
@options.data_dir
def worker(data_dir: Path | None) -> None:
    """Run one more worker for a server that has the same settings."""
    settings = Settings.load(data_dir=data_dir)
    if not settings.redis_url and not settings.redis_socket.exists():
        raise Unavailable(
            f"No server runs on {settings.data_dir}. Start `annotate serve` first, "
            "or name its folder with --data-dir, or its Redis with ANNOTATE_REDIS_URL."
        )
    click.echo(f"Working on {settings.data_dir}. Ctrl-C stops it.")
    command = processes.python_module("workers")
    os.execve(command[0], command, processes.environment(settings))
