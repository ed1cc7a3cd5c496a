"""`annotate demo`."""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from annotate_server.cli import options
from annotate_server.settings import Settings

_SHADES = "⬜🟦⬛"
_GUIDELINES = """Which digit is this? Press its key.

These are the 1,797 handwritten digits that scikit-learn ships, from the Optical Recognition of Handwritten \
Digits data of E. Alpaydin and C. Kaynak. The model sees only the 64 pixel values."""


@click.command()
@options.serving
def demo(**flags: Any) -> None:
    """Start the server with handwritten digits to label."""
    from sklearn.datasets import load_digits

    from annotate_server.cli.first_project import FirstProject
    from annotate_server.cli.server import run

    with TemporaryDirectory() as scratch:
        path = Path(scratch, "digits.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "picture", *(f"pixel {number}" for number in range(1, 65))])
            for number, image in enumerate(load_digits().images.astype(int), 1):
                picture = "\n".join("".join(_SHADES[ink // 6] for ink in row) for row in image)
                writer.writerow([number, picture, *image.flat])
        # Classes get the keys 1 to 9 and then 0, so in this order a digit is labeled by typing it.
        first = FirstProject(path, "digits", list("1234567890"), {"kinds": {"picture": "shown"}}, _GUIDELINES)
        run(Settings.load(**flags), first)
