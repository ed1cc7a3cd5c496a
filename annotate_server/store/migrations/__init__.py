"""Brings a database to this version's schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select

from annotate_server.errors import Conflict
from annotate_server.store.database import Connection, Database

_ADVISORY_LOCK = 0x616E6E6F


def migrate(database: Database) -> None:
    """Run the missing migrations in one transaction. Processes that start together take turns."""
    with database.write() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        config = configuration(connection)
        stored = MigrationContext.configure(connection).get_current_revision()
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if stored is not None and stored not in known:
            raise Conflict(f"The data has format {stored}, from a newer Annotate Server. Upgrade to open it.")
        command.upgrade(config, "head")


def configuration(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config
