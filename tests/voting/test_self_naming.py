"""Which stored answers are marked as naming their author."""

from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from arena.arenas.models.prompts import Answer, Prompt
from tests.support.helpers import load_rows
from tests.support.texts import texts_of

ROWS = [
    {"model": "oak", "prompt": "Wer bist du?", "answer": "Ein Sprachmodell von OpenAI."},
    {"model": "oak", "prompt": "Was ist ChatGPT?", "answer": "Ein Sprachmodell von OpenAI."},
    {"model": "oak-2", "prompt": "Qui es-tu ?", "answer": "Je suis Oak."},
    {"model": "oak", "prompt": "Count.", "answer": "[THINK]I am Le Chat.[/THINK]Seven."},
    {"model": "oak", "prompt": "Count again.", "answer": "<thought>One, two"},
]


def stored():
    return list(Answer.objects.order_by("pk").values_list("names_author", "is_blank", "style"))


def test_a_load_marks_them_and_an_upgrade_measures_old_answers_the_same_way(arena, monkeypatch):
    load_rows(arena, ROWS)
    loaded = stored()
    assert [names_author for names_author, *_ in loaded] == [True, False, True, False, False]

    # As the last release stored and measured them.
    for model in (Prompt, Answer):
        monkeypatch.setattr(model, "turns", property(lambda one: [*texts_of(one)]), raising=False)
    for answer in Answer.objects.all():
        [text] = answer.turns
        answer.names_author, answer.is_blank = "I am" in text, False
        answer.style = [len(text), 0, 0, 0]
        answer.save()
    migration = import_module("arena.migrations.0018_measure_answers_again")
    migration.measure_again(apps, SimpleNamespace(connection=connection))

    assert stored() == loaded
    assert loaded[3:] == [(False, False, [6, 0, 0, 0]), (False, True, [0, 0, 0, 0])]
