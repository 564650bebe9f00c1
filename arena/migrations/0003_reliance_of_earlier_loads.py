"""A load that found rows already there did not record whose they were, so it is taken to rely on
every earlier load that could have added them."""

from typing import Any

from django.db import migrations

_COULD_HAVE_ADDED = {
    "prompts": ["prompts", "answers", "votes"],
    "answers": ["answers", "votes"],
    "votes": ["votes"],
}


def record_reliance(apps: Any, schema_editor: Any) -> None:
    loads = apps.get_model("arena", "Load").objects.using(schema_editor.connection.alias)
    for load in loads.filter(is_visible=True).select_related("job"):
        reports = load.job.result.get("files", [])
        if any(one["existing"] and one["file"].endswith(load.file_name) for one in reports):
            kinds = _COULD_HAVE_ADDED[load.kind]
            load.relies_on.set(loads.filter(arena=load.arena_id, pk__lt=load.pk, kind__in=kinds))


class Migration(migrations.Migration):
    dependencies = [("arena", "0002_scores_and_undo")]
    operations = [migrations.RunPython(record_reliance, migrations.RunPython.noop)]
