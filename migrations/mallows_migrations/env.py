"""Runs revisions inside the transaction that `mallows_service.storage.migrate` holds."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
