"""Data that meets another version."""

import multiprocessing
import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from annotate_server.labeling.operations import installation
from annotate_server.labeling.services import Services
from annotate_server.settings import Settings
from annotate_server.store import migrations
from tests.running import free_port


@pytest.mark.parametrize("crashed", [False, True])
def test_a_newer_folder_is_refused_untouched(annotate, contents, data, tmp_path, crashed):
    with closing(sqlite3.connect(data / "annotate.db", isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
        if crashed:  # the new format is only in the log
            data = shutil.copytree(data, tmp_path / "crashed")

    def lasting():  # SQLite rebuilds its shared index whenever it opens a log
        return {path: content for path, content in contents().items() if not path.name.endswith("-shm")}

    before = lasting()
    for command in (["serve", "--port", free_port()], ["token"], ["backup", tmp_path / "b.zip"]):
        annotate(*command, data_dir=data, refusal="format 9999, from a newer Annotate Server")
    assert lasting() == before


def test_processes_that_start_together_take_turns(tmp_path, database_url):
    forking, settings = (
        multiprocessing.get_context("fork"),
        Settings(data_dir=tmp_path, database_url=database_url),
    )
    together = forking.Barrier(4)

    def start():
        services = Services.open(settings)
        together.wait()
        installation.prepare(services)
        services.database.ping()

    started = [forking.Process(target=start) for _ in range(together.parties)]
    for process in started:
        process.start()
    assert [process.join() or process.exitcode for process in started] == [0] * together.parties


def test_a_migration_may_rebuild_a_table_and_is_all_or_nothing(data):
    database = Services.open(Settings(data_dir=data)).database
    with pytest.raises(ZeroDivisionError), migrations.changing_schema(database) as connection:
        connection.exec_driver_sql("DROP TABLE labels")
        raise ZeroDivisionError
    with migrations.changing_schema(database) as connection:
        operations = Operations(MigrationContext.configure(connection))
        with operations.batch_alter_table("projects", recreate="always") as table:
            table.drop_column("guidelines")
    with database.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM labels").scalar() == 36
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1
    database.disconnect()
