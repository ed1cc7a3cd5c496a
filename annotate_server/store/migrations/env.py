"""Alembic's entry point. The caller holds the connection and its transaction."""

from alembic import context

from annotate_server.store.sql.tables import metadata

context.configure(
    connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True
)
context.run_migrations()
