"""Prompts and answers, which were a text for each turn, become messages. Digests stay the same."""

import json
from typing import Any

from django.db import migrations, models

from arena.arenas.models.fields import MessagesField
from arena.messages.answers import answer_of
from arena.messages.items import item_of
from arena.messages.serialize import to_json

BATCH = 500
BUILDERS = {"arena_prompt": item_of, "arena_answer": answer_of, "arena_draft": answer_of}


def convert_texts(apps: Any, schema_editor: Any) -> None:
    with schema_editor.connection.cursor() as cursor:
        for table, build in BUILDERS.items():
            last = 0
            while batch := _batch_after(cursor, table, last):
                last = batch[-1][0]
                rows = [(json.dumps(to_json(build(json.loads(texts)))), pk) for pk, texts in batch]
                cursor.executemany(f"UPDATE {table} SET messages = %s WHERE id = %s", rows)


def _batch_after(cursor: Any, table: str, last: int) -> list[tuple[int, str]]:
    cursor.execute(
        f"SELECT id, messages FROM {table} WHERE id > %s ORDER BY id LIMIT {BATCH}", [last]
    )
    return list(cursor.fetchall())


def rename_claims(apps: Any, schema_editor: Any) -> None:
    """A claim names the fields that undoing its load must empty."""
    claims = apps.get_model("arena", "PromptClaim").objects.using(schema_editor.connection.alias)
    spellings = claims.filter(filled__icontains="turns").values_list("filled", flat=True)
    for filled in list(spellings.distinct()):
        renamed = ["messages" if name == "turns" else name for name in filled]
        claims.filter(filled=filled).update(filled=renamed)


def mark_loads(apps: Any, schema_editor: Any) -> None:
    loads = apps.get_model("arena", "Load").objects.using(schema_editor.connection.alias)
    loads.update(is_text_only=True)


class Migration(migrations.Migration):
    dependencies = [("arena", "0020_job_exclusive")]

    operations = [
        migrations.RenameField("prompt", "turns", "messages"),
        migrations.RenameField("answer", "turns", "messages"),
        migrations.RenameField("partialanswer", "turns", "messages"),
        # The columns stay JSON, so there is no need to copy the tables.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("prompt", "messages", MessagesField(default=tuple)),
                migrations.AlterField("answer", "messages", MessagesField()),
                migrations.AlterField("partialanswer", "messages", MessagesField(default=tuple)),
            ]
        ),
        migrations.AddField("answer", "opening", MessagesField(default=tuple)),
        migrations.AddField(
            "prompt",
            "question_digest",
            models.CharField(blank=True, db_default="", editable=False, max_length=32),
        ),
        migrations.AddIndex(
            "prompt",
            models.Index(
                fields=["arena", "question_digest"],
                condition=~models.Q(question_digest=""),
                name="prompt_by_question",
            ),
        ),
        migrations.AddField(
            "load", "is_text_only", models.BooleanField(db_default=False, default=False)
        ),
        migrations.AddField(
            "answer", "steps", models.PositiveIntegerField(db_default=0, default=0)
        ),
        migrations.AddIndex(
            "answer",
            models.Index(
                fields=["contestant", "steps"],
                condition=models.Q(steps__gt=0),
                name="answers_with_steps",
            ),
        ),
        migrations.RemoveField("battle", "turns"),
        migrations.RunPython(convert_texts),
        migrations.RunPython(rename_claims),
        migrations.RunPython(mark_loads),
    ]
