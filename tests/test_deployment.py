"""The commands of docker-compose.yml, run as separate processes on PostgreSQL and a Redis of their own."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.running import ANNOTATE, free_port, missing, texts, wait_for

SERVICES = yaml.safe_load((Path(__file__).parent.parent / "docker-compose.yml").read_text())["services"]


@pytest.fixture
def spawn():
    started = []
    yield lambda command, **options: started.append(subprocess.Popen(command, **options)) or started[-1]
    for process in reversed(started):
        process.terminate()
        process.wait(20)


def test_the_stack_learns_and_outlasts_redis_and_postgresql(own_server, postgres, spawn, tmp_path):
    program = (
        shutil.which("valkey-server") or shutil.which("redis-server") or missing("no Redis is on the PATH")
    )
    port = str(free_port())
    redis_command = [program, *SERVICES["redis"]["command"][1:], "--bind", "127.0.0.1", "--port", port]
    redis = spawn(redis_command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    addresses = {"database_url": postgres.new_database(), "redis_url": f"redis://127.0.0.1:{port}/0"}
    server = own_server(SERVICES["api"]["command"][1:], **addresses)
    spawn([ANNOTATE, *SERVICES["worker"]["command"][1:]], env=server.environment)
    admin, (items, truth) = server.start().admin, texts(60)
    project = admin.project(items)
    admin.label(project, admin.batch(project, 20), truth)
    assert admin.settle(project)["learning"]["labels_used"] == 20

    held = admin.batch(project)
    redis.kill()
    redis.wait()
    assert admin.post(f"{project}/batches").status_code == 503
    admin.label(project, held, truth)
    spawn(redis_command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    assert admin.settle(project)["learning"]["labels_used"] == 30

    postgres.control("stop")
    try:
        assert admin.post(f"{project}/batches").status_code == 503
    finally:
        postgres.control("start")
    wait_for(lambda: admin.get(project).is_success)
    admin.label(project, admin.batch(project, 100), truth)
    assert admin.settle(project)["learning"]["labels_used"] == 60
    assert {row["id"]: row["label"] for row in admin.export(project)} == truth
