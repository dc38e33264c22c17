"""Alembic's entry script, which runs the migrations on the connection that `Database` gives it."""

from alembic import context

from arena.store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
