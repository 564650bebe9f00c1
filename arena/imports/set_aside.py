"""Taking outdated results out of their tables, so that none counts, and putting them back."""

import json
from collections.abc import Iterator
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from arena.arenas.models.loads import Load
from arena.arenas.models.prompts import Answer
from arena.arenas.models.scores import Score
from arena.arenas.models.votes import Vote
from arena.db.bulk import chunks
from arena.imports.models import Correction, SetAside
from arena.judging.models import Verdict

Cells = dict[str, Any]
_TABLES: dict[str, Any] = {"score": Score, "verdict": Verdict, "vote": Vote}
_ANSWER_COLUMNS = ("answer_id", "rival_id", "answer_a_id", "answer_b_id")


def set_aside(load: Load, rows: QuerySet[Any]) -> None:
    """The load then relies on those that brought any of these rows."""
    table = rows.model
    for part in chunks(list(rows.values_list("pk", flat=True))):
        chosen = table._default_manager.filter(pk__in=part)
        found = list(_with_answers(chosen).values())
        SetAside.objects.bulk_create(
            SetAside(load=load, table=table.__name__.lower(), cells=json.dumps(one, default=str))
            for one in found
        )
        origins = {one["load_id"] for one in found if one.get("load_id")}
        load.relies_on.add(*origins - {load.pk})
        chosen.delete()


def _with_answers(rows: QuerySet[Any]) -> QuerySet[Any]:
    """A score names its answer only by a sample number, which can pass to another."""
    if rows.model is not Score:
        return rows
    slot = {name: OuterRef(name) for name in ("prompt", "contestant", "sample")}
    scored: QuerySet[Any] = rows.annotate(
        answer_id=Subquery(Answer.objects.filter(**slot).values("pk"))
    )
    return scored


def bring_back(loads: list[int]) -> None:
    """Restore what these loads set aside. Call this once they are hidden and their corrections
    are gone. A result on an answer that another load has replaced since passes to that load."""
    if SetAside.objects.filter(load__in=loads, table="score").exists():
        Score.objects.filter(load__in=loads).delete()  # which have the keys of those they replaced
    for name, table in _TABLES.items():
        kept = SetAside.objects.filter(load__in=loads, table=name)
        for part in chunks(list(kept.values_list("pk", flat=True))):
            texts = kept.filter(pk__in=part).values_list("pk", "cells")
            rows = _pass_on({pk: json.loads(cells) for pk, cells in texts})
            columns = {field.attname for field in table._meta.concrete_fields}
            restored = [
                table(**{column: row[column] for column in columns & row.keys()})
                for row in _with_parents(table, rows)
            ]
            table.objects.bulk_create(restored, ignore_conflicts=True)


def _pass_on(rows: dict[int, Cells]) -> list[Cells]:
    """Return the rows whose answers all stand."""
    named = {answer for row in rows.values() for answer in _answers_in(row)}
    standing: set[int] = set()
    replaced_by: dict[int, int] = {}
    for part in chunks(named):
        answers = Answer.objects.visible().filter(pk__in=part, is_withdrawn=False)
        standing.update(answers.values_list("pk", flat=True))
        corrections = Correction.objects.filter(answer__in=part, load__is_visible=True)
        replaced_by.update(corrections.values_list("answer", "load"))
    for pk, row in rows.items():
        for answer in replaced_by.keys() & _answers_in(row):
            SetAside.objects.filter(pk=pk).update(load=replaced_by[answer])
    return [row for row in rows.values() if standing.issuperset(_answers_in(row))]


def _answers_in(row: Cells) -> Iterator[int]:
    return filter(None, map(row.get, _ANSWER_COLUMNS))


def _with_parents(table: Any, rows: list[Cells]) -> list[Cells]:
    """Leave out the rows of a judge, a criterion or the like that has been removed since."""
    for field in table._meta.concrete_fields:
        if field.is_relation:
            named = {row.get(field.attname) for row in rows}
            parents = field.related_model._default_manager.filter(pk__in=named - {None})
            found = {None, *parents.values_list("pk", flat=True)}
            rows = [row for row in rows if row.get(field.attname) in found]
    return rows
