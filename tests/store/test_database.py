import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import event, text

from annotate_server.errors import Conflict, InvalidInput, Unavailable
from annotate_server.labeling.accounts import people
from annotate_server.labeling.annotating import batches, submitting
from annotate_server.labeling.projects import catalog
from annotate_server.settings import Settings
from annotate_server.store.migrations import migrate
from annotate_server.store.sql.database import Database
from annotate_server.store.sql.tables import metadata
from tests.running import free_port, texts


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    on_postgres = request.param == "postgresql"
    address = (
        request.getfixturevalue("postgres").new_database() if on_postgres else f"sqlite:///{tmp_path}/a.db"
    )
    database = Database(address)
    migrate(database)
    yield database
    database.disconnect()


def test_migrations_give_the_schema_and_can_be_repeated(database):
    migrate(database)
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_data_of_a_newer_version_is_refused(database):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="format 9999"):
        migrate(database)


def test_sqlite_commits_durably_in_a_folder_of_any_name(tmp_path):
    settings = Settings(data_dir=tmp_path / "50% of a b?#é")
    settings.data_dir.mkdir()
    with Database(settings.database_address).write() as connection:
        modes = [
            connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")
        ]
    assert modes == ["wal", 2]
    assert (settings.data_dir / "annotate.db").exists()


def test_a_bad_address_and_a_dead_server_are_told_apart():
    with pytest.raises(InvalidInput, match="ANNOTATE_DATABASE_URL"):
        Database("mysql://127.0.0.1/labels")
    with (
        pytest.raises(Unavailable) as raised,
        Database(f"postgresql://me:hidden@127.0.0.1:{free_port()}/x").read(),
    ):
        pass
    assert "hidden" not in str(raised.value)


def test_no_query_of_a_round_scans_or_counts(idle_server):
    services, statements = idle_server.services, []
    if services.settings.database_url:
        pytest.skip("reads SQLite's query plans")
    name = idle_server.admin.project(texts(50)[0]).rpartition("/")[2]

    def note(connection, cursor, statement, values, context, many):
        statements.append((statement, values[0] if many and not isinstance(values[0], int) else values))

    event.listen(services.database.engine, "before_cursor_execute", note)
    try:
        user = people.bearer_of(services, idle_server.admin.token)
        project = catalog.find(services, name, user)
        sent = [
            submitting.Submission(item.id, label="food", key=item.id)
            for item in batches.take(services, project, user).items
        ]
        submitting.submit(services, project, user, sent)
    finally:
        event.remove(services.database.engine, "before_cursor_execute", note)
    queries = [(sql, values) for sql, values in statements if sql.startswith(("SELECT", "UPDATE"))]
    with services.database.read() as connection:
        plans = [
            row[3]
            for sql, values in queries
            for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values)
        ]
    assert len(queries) > 8
    assert not [sql for sql, _ in queries if "count(" in sql]
    of_the_pool = [
        plan
        for plan in plans
        if any(f" {table} " in f"{plan} " for table in ("items", "labels", "votes", "answers"))
    ]
    # Every search goes by more than the project, which would be a scan of its pool.
    assert of_the_pool and all(plan.startswith("SEARCH") and " AND " in plan for plan in of_the_pool), (
        of_the_pool
    )
