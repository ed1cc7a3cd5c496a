"""The worker's entry point. Its arguments name the lanes that it serves: all of them by default."""

import logging
import sys
import time

from redis import RedisError

from annotate_server.errors import AnnotateError, Unavailable
from annotate_server.labeling import installation
from annotate_server.learning import registry
from annotate_server.processes import log_to_stderr
from annotate_server.queue.jobs import LANES
from workers import jobs
from workers.worker import Worker


def main() -> None:
    log_to_stderr()
    # Imported once here, they are ready in every forked job. Running them here could hang a fork.
    registry.new_model("auto")
    registry.new_strategy("auto")
    prepared = False
    while True:  # RQ gives up when Redis goes away at the wrong moment
        try:
            if not prepared:
                installation.prepare(jobs.services())
                prepared = True
            Worker(jobs.services(), sys.argv[1:] or LANES).work(logging_level="WARNING")
        except (Unavailable, RedisError) as error:
            if isinstance(error.__context__, SystemExit):
                return
            logging.getLogger("workers").warning("Waiting: %s", error)
        except AnnotateError as error:
            sys.exit(f"Error: {error}")
        time.sleep(1)


if __name__ == "__main__":
    main()
