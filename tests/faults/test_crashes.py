"""Processes are killed, Redis is emptied and frozen, and files are harmed, at random moments while people label."""

import random
import shutil
import time
from contextlib import suppress

import psutil
import pytest

from tests.faults.team import Team
from tests.running import wait_for

pytestmark = pytest.mark.slow


def named(server, word):
    """Parents come before their children."""
    found = []
    for process in server.family()[1:]:
        with suppress(psutil.Error):
            found += [process] * any(word in part for part in process.cmdline()[:4])
    return sorted(found, key=lambda process: process.pid)


def redis_of(server):
    return psutil.Process(server.services.redis.info()["process_id"])


def kill_the_web_worker(server, team):
    named(server, "gunicorn")[-1].kill()


def kill_the_web_server(server, team):
    for process in named(server, "gunicorn"):
        process.kill()


def kill_a_worker_in_mid_job(server, team):
    def killed():
        with suppress(psutil.Error):
            for job in named(server, "workers"):
                if (
                    any(file.path.endswith("locks/train-0") for file in job.open_files())
                    and not job.children()
                ):
                    job.suspend()
                    for process in (job.parent(), job):
                        process.kill()
                    return True
        return False

    wait_for(killed, pause=0.005)


def kill_redis(server, team):
    redis_of(server).kill()


def empty_redis(server, team):
    server.services.redis.flushall()


def freeze_redis(server, team):
    redis = redis_of(server)
    redis.suspend()
    try:
        team.wait_until_refused("Redis")
        team.admin.label(team.project, ["t0"], team.truth)
        team.acknowledged.append(("admin", "t0"))
    finally:
        redis.resume()


def kill_everything(server, team):
    server.stop(kill=True)
    server.start()


def delete_the_files(server, team):
    for shelf in ("features", "scores", "models", "pickers"):
        for path in server.settings.data_dir.glob(f"projects/*/{shelf}"):
            shutil.rmtree(path, ignore_errors=True)


def damage_the_files(server, team):
    for path in server.settings.data_dir.glob("projects/*/*/*.[bn][ip][nz]"):
        with suppress(FileNotFoundError), path.open("r+b") as file:
            size = path.stat().st_size
            file.seek(size // 3)
            file.write(random.Random(0).randbytes(size // 3))


FAULTS = [
    kill_the_web_worker,
    kill_the_web_server,
    kill_a_worker_in_mid_job,
    kill_redis,
    empty_redis,
    freeze_redis,
    kill_everything,
    delete_the_files,
    damage_the_files,
]


def test_no_label_is_lost_or_doubled_and_work_resumes(own_server):
    server, chance = own_server().start(), random.Random(0)
    with Team(server) as team:
        team.wait_until_work_resumes()
        for fault in chance.sample(FAULTS, len(FAULTS)):
            print(fault.__name__)
            time.sleep(chance.uniform(0, 0.5))
            fault(server, team)
            team.wait_until_work_resumes()
    team.check_the_record()
