"""Whole tables as plain values, which read and load alike on SQLite and PostgreSQL."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    ColumnElement,
    Table,
    Text,
    cast,
    column,
    exc,
    func,
    insert,
    inspect,
    select,
    table,
)
from sqlalchemy.dialects.postgresql import REGCLASS

from annotate_server.errors import InvalidInput
from annotate_server.store.sql.database import Connection

_AT_ONCE = 500
_COUNTERS = table("sqlite_sequence", column("name"), column("seq"))


def present(connection: Connection, tables: Sequence[Table]) -> list[Table]:
    names = inspect(connection).get_table_names()
    return [each for each in tables if each.name in names]


def size(connection: Connection, source: Table) -> int:
    return connection.execute(select(func.count()).select_from(source)).scalar_one()


def rows(connection: Connection, source: Table) -> Iterator[list[tuple[Any, ...]]]:
    """A few at a time. JSON stays text, so nothing in it can change on the way."""
    query = select(*(cast(each, Text) if isinstance(each.type, JSON) else each for each in source.c))
    # On PostgreSQL this is a cursor on the server, without which the driver would fetch the whole table.
    with connection.execute(query.execution_options(yield_per=_AT_ONCE)) as result:
        for part in result.partitions():
            yield list(map(tuple, part))


def load(connection: Connection, target: Table, values: Sequence[Sequence[Any]]) -> None:
    names = target.c.keys()
    untyped = table(target.name, *map(column, names))
    try:
        connection.execute(insert(untyped), [dict(zip(names, row, strict=True)) for row in values])
    except (exc.DataError, exc.IntegrityError) as error:
        cause = str(error.orig).splitlines()[0]
        raise InvalidInput(f"The database refuses a row of the table {target.name}: {cause}") from error


def last_id(connection: Connection, source: Table) -> int:
    """The highest id that was ever given out, which may be a deleted row's. 0 if the table gives out none."""
    key = source.autoincrement_column
    if key is None:
        return 0
    if connection.dialect.name == "sqlite":
        counter = select(_COUNTERS.c.seq).filter_by(name=source.name)
    else:
        counter = select(func.pg_sequence_last_value(_sequence(source)))
    return max(connection.scalar(counter) or 0, connection.scalar(select(func.max(key))) or 0)


def finish(connection: Connection, target: Table, last: int) -> None:
    """After loading: new ids go on after `last`, and the planner knows the table's size."""
    if connection.dialect.name == "postgresql":
        if last:
            connection.execute(select(func.setval(_sequence(target), last)))
        connection.exec_driver_sql(f"ANALYZE {connection.dialect.identifier_preparer.format_table(target)}")
    elif last:  # a table without AUTOINCREMENT ignores its counter
        connection.execute(_COUNTERS.delete().filter_by(name=target.name))
        connection.execute(_COUNTERS.insert().values(name=target.name, seq=last))


def _sequence(owner: Table) -> ColumnElement[Any]:
    assert owner.autoincrement_column is not None
    return cast(func.pg_get_serial_sequence(owner.name, owner.autoincrement_column.name), REGCLASS)
