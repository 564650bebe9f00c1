import pytest

from arena.arenas.models.scores import Score
from arena.arenas.models.votes import Vote
from arena.endpoints.actions import connect_model
from arena.jobs.models import Job
from arena.judging.actions import remove_judge
from arena.judging.models import Judge, Verdict
from arena.judging.queries import verdict_counts
from arena.site import tasks
from tests.support.helpers import answers_for, command, fresh_board, load_rows
from tests.support.judging import judge, prefers_lower

pytestmark = pytest.mark.django_db(transaction=True)
ROWS = [row | {"reference": "Yes."} for row in answers_for("PQ", 2)]
FIXED = [ROWS[0] | {"answer": "Answer 9.0"}]


def results():
    verdicts = Verdict.objects.values_list("pk", "answer", "rival", "value", "reasoning")
    return sorted(verdicts), *(list(one.objects.order_by("pk").values()) for one in (Vote, Score))


def undo(*number):
    command("undo", *number, "--arena=test")


def test_a_replaced_answers_verdicts_are_missing_until_the_judge_runs(arena, models, owner_client):
    load_rows(arena, ROWS)
    models.script("owl", prefers_lower)
    connect_model(arena, "owl", address=models.url)
    judge(models)
    before, owl = results(), Judge.objects.get()

    load_rows(arena, FIXED, replace=True)
    report = f"/a/test/manage/loads/{Job.objects.latest('pk').pk}/"
    assert fresh_board(arena, "judge:owl").votes == 1
    assert "2 verdicts are missing" in owner_client.get(report).text
    assert "2 missing after a correction" in owner_client.get("/a/test/manage/judge/").text

    owner_client.post(f"/a/test/manage/judge/{owl.pk}/")
    tasks.run_job(Job.objects.get(state="queued").pk)
    assert verdict_counts(owl) == {"given": 4, "failed": 0, "missing": 0, "votes": 2, "scores": 0}
    assert "missing" not in owner_client.get(report).text

    undo()
    assert results() == before


@pytest.mark.parametrize(("options", "left"), [((), 2), (("--reference",), 1)])
def test_a_new_reference_outdates_only_judges_that_saw_it(arena, models, options, left):
    load_rows(arena, ROWS)
    models.script("owl", prefers_lower)
    judge(models, *options)
    before = results()

    load_rows(arena, [ROWS[0] | {"reference": "No."}], replace=True)
    assert Vote.objects.count() == left

    undo()
    assert results() == before


def test_a_verdict_waits_until_both_its_answers_are_back(arena, models):
    load_rows(arena, ROWS)
    models.script("owl", prefers_lower)
    judge(models)
    before = results()
    load_rows(arena, FIXED, replace=True)
    first = Job.objects.latest("pk")
    load_rows(arena, [ROWS[2] | {"answer": "Answer 8.0"}], replace=True)

    undo(first.pk)
    assert Vote.objects.count() == 1
    undo()
    assert results() == before


def test_a_judge_that_was_removed_stays_removed(arena, models):
    load_rows(arena, ROWS)
    models.script("owl", prefers_lower)
    judge(models)
    load_rows(arena, FIXED, replace=True)
    remove_judge(Judge.objects.get())

    undo()

    assert results() == ([], [], [])
