"""A judge's next run asks again for the stored verdicts that no longer hold."""

import pytest

from arena.arenas.models.scores import Score
from arena.judging.models import Verdict
from arena.messages.items import item_of
from tests.support.helpers import answers_for, fresh_board, load_rows
from tests.support.judging import judge, prefers_lower, shown

pytestmark = pytest.mark.django_db(transaction=True)


def wins(arena, source):
    return {one.model: one.wins for one in fresh_board(arena, source).standings}


def test_only_verdicts_on_a_changed_reference_are_asked_again(arena, models):
    load_rows(arena, [row | {"reference": "3"} for row in answers_for(["P"], 3)])
    models.script("owl", lambda seen: [f"[[{shown(seen, 'reference')}]]"])
    options = "--method=score", "--reference"
    judge(models, *options)
    arena.prompts.filter(messages=item_of(["Question 1"])).update(reference=["9"])
    models.seen.clear()

    assert "1 verdict to ask for" in judge(models, *options, "--dry-run")
    judge(models, *options)

    assert sorted(Score.objects.values_list("value", flat=True)) == [3, 3, 9]
    assert len(models.seen) == 1


def test_a_board_reversed_by_the_old_reading_is_put_right_with_its_panels(arena, models):
    load_rows(arena, answers_for(["P", "Q"], 3))

    def reversed_but_for_the_first(seen):
        [reply] = prefers_lower(seen)
        is_first = shown(seen, "answer_a").endswith(".0")
        return [reply if is_first else reply.translate(str.maketrans("AB", "BA"))]

    for name in ("owl", "elk"):
        models.script(name, reversed_but_for_the_first)
    judge(models, "--name=panel", names=("owl", "elk"))
    assert wins(arena, "judge:panel") == {"P": 1, "Q": 2}
    # As stored when the last marker was taken for the verdict.
    for label, meant in ("AB", "BA"):
        reply = f"Verdict: [[{meant}]]. I would have chosen [[{label}]] if it were right."
        later = Verdict.objects.exclude(answer__prompt__messages=item_of(["Question 0"]))
        later.filter(label=label).update(reasoning=reply)
    Verdict.objects.update(reference=None)
    for name in ("owl", "elk"):
        models.script(name, prefers_lower)
    models.seen.clear()

    judge(models, names=("owl", "elk"))

    assert wins(arena, "judge:panel") == wins(arena, "judge:owl") == {"P": 3, "Q": 0}
    assert len(models.seen) == 8
    assert not Verdict.objects.filter(reference__isnull=True).exists()
