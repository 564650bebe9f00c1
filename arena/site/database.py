from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from arena.errors import UserError
from arena.home import setup_lock
from arena.site.schema import create_tables


def prepare_database() -> None:
    """Make the data folder and the tables on first use, and bring older ones up to date."""
    with setup_lock():
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            cause = str(error).partition("\n")[0]
            raise UserError(
                f"Cannot open the database: {cause}. Check DATABASE_URL and ARENA_HOME."
            ) from None
        if not connection.introspection.table_names():
            create_tables(executor)
        elif executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)
