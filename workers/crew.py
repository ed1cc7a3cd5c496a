"""Several workers forked from one process, so that they share its start-up time and its memory."""

import logging
import multiprocessing
import signal
import sys
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from annotate_server.processes import end_with_parent

_RESTART_PAUSE_SECONDS = 0.5
log = logging.getLogger(__name__)


def run(workers: Sequence[Callable[[], None]]) -> None:
    """Keeps each one running until SIGTERM. On exit, multiprocessing stops its daemons and waits for them."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    running = [_start(work) for work in workers]
    while True:
        wait([process.sentinel for process in running], timeout=1)
        for number, process in enumerate(running):
            if not process.is_alive():
                log.warning("A worker ended (exit status %s). Restarting it.", process.exitcode)
                time.sleep(_RESTART_PAUSE_SECONDS)
                running[number] = _start(workers[number])


def _start(work: Callable[[], None]) -> BaseProcess:
    def begin() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        end_with_parent()
        multiprocessing.current_process().daemon = False  # a model may want processes of its own
        work()

    process = multiprocessing.get_context("fork").Process(target=begin, daemon=True)
    process.start()
    return process
