"""Scores that are already there get their board, and MMLU-Pro's say which answers were unreadable."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef


def bring_up_to_date(apps: Any, schema_editor: Any) -> None:
    scores, sources, boards = (
        apps.get_model("arena", name).objects.using(schema_editor.connection.alias)
        for name in ("Score", "Source", "Board")
    )
    published = scores.filter(source__kind="grader", source__name="mmlu-pro")
    published.filter(reason="No letter found.").update(is_valid=False)
    published.exclude(extracted="").update(is_valid=True)
    scored = sources.filter(Exists(scores.filter(source=OuterRef("pk"))))
    for source in scored.exclude(kind__in=["people", "simulated"]).exclude(load__is_visible=False):
        own = {"arena_id": source.arena_id, "source": source, "parent": None}
        boards.get_or_create(**own, defaults={"wanted": 1})


class Migration(migrations.Migration):
    dependencies = [("arena", "0006_gradings")]
    operations = [migrations.RunPython(bring_up_to_date, migrations.RunPython.noop)]
