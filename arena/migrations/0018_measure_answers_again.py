"""Stored answers are measured by today's rules for self-naming and for reasoning markers."""

from typing import Any

from django.db import migrations

from arena.text.identity import names_its_author
from arena.text.reasoning import final_answer
from arena.text.style import style_of_texts

BATCH = 500


def measure_again(apps: Any, schema_editor: Any) -> None:
    answers, contestants = (
        apps.get_model("arena", name).objects.using(schema_editor.connection.alias)
        for name in ("Answer", "Contestant")
    )
    rows = contestants.values_list("pk", "name", "loaded_name", "endpoint__model")
    names = {pk: [name for name in own if name] for pk, *own in rows}
    last = 0
    while batch := list(answers.filter(pk__gt=last).order_by("pk")[:BATCH]):
        last = batch[-1].pk
        for answer in batch:
            # An erased answer has no text left, and keeps what was measured.
            changes = _changes(answer, names[answer.contestant_id]) if answer.turns else {}
            if changes:
                answers.filter(pk=answer.pk).update(**changes)


def _changes(answer: Any, names: list[str]) -> dict[str, Any]:
    shown = [final_answer(turn) for turn in answer.turns]
    suspect = [turn for turn in shown if names_its_author(turn, names)]
    measured: dict[str, Any] = {
        "names_author": any(names_its_author(turn, names, answer.prompt.turns) for turn in suspect)
    }
    if shown != answer.turns:
        measured["is_blank"] = not all(map(str.strip, shown))
        measured["style"] = list(style_of_texts(shown))
    return {field: value for field, value in measured.items() if value != getattr(answer, field)}


class Migration(migrations.Migration):
    dependencies = [("arena", "0017_references_of_scores")]
    operations = [migrations.RunPython(measure_again, migrations.RunPython.noop)]
