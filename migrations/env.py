"""Alembic's entry point. The caller supplies the connection."""

from alembic import context

from airrhouse.warehouse.storage.schema import metadata

context.configure(
    connection=context.config.attributes["connection"], target_metadata=metadata, user_module_prefix="types."
)
with context.begin_transaction():
    context.run_migrations()
