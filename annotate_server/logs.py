"""Where log records go. No record holds a token, a request's address or body, or an item."""

import io
import logging

from pythonjsonlogger.json import JsonFormatter

from annotate_server.settings import Settings


def configure(settings: Settings) -> None:
    """Text is for a terminal, and has only warnings. JSON also has a line for each request and each job."""
    handler = logging.StreamHandler()
    if settings.log_format == "json":
        names = {"levelname": "level", "name": "logger"}
        fields = ["levelname", "name", "process", "message"]
        handler.setFormatter(JsonFormatter(fields, rename_fields=names, timestamp="time"))
        # Ours alone: a library's own lines may spell out a signed address.
        for name in ("annotate_server", "workers"):
            logging.getLogger(name).setLevel(logging.INFO)
    else:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)


class Lines(io.TextIOBase):
    """A text file whose lines become log records."""

    def __init__(self, log: logging.Logger) -> None:
        self._log = log

    def write(self, text: str) -> int:
        for line in filter(str.strip, text.splitlines()):
            self._log.info("%s", line)
        return len(text)
