"""A throwaway PostgreSQL server on loopback."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.running import free_port, missing


class Postgres:
    def __init__(self):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        if not found[-1]:
            missing("PostgreSQL's server programs (initdb) are not installed")
        self._programs, self._folder, self._port = (
            Path(found[-1]).resolve().parent,
            tempfile.mkdtemp(),
            free_port(),
        )
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.control("start")

    def control(self, verb, mode="fast"):
        options = f"-p {self._port} -k {self._folder} -h 127.0.0.1"
        self._run("pg_ctl", verb, "--wait", f"--mode={mode}", "-o", options, "-l", f"{self._folder}/log")

    def new_database(self):
        name, server = f"test_{secrets.token_hex(4)}", f"postgresql://postgres@127.0.0.1:{self._port}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def close(self):
        self.control("stop")
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)
