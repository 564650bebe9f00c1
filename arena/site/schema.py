"""A new database's tables, made at once. Replaying every migration takes many times as long."""

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db.migrations.executor import MigrationExecutor


def create_tables(executor: MigrationExecutor) -> None:
    """For an empty database. A test keeps the result equal to that of the migrations."""
    database = executor.connection
    with database.schema_editor() as editor:
        editor.create_model(executor.recorder.Migration)
        for table in apps.get_models():
            if table._meta.can_migrate(database):
                editor.create_model(table)
        for app, name in sorted(executor.loader.graph.nodes):
            executor.recorder.record_applied(app, name)
    emit_post_migrate_signal(0, False, database.alias)
