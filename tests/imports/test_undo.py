import pytest

from arena.arenas.actions import update_arena
from arena.arenas.contestants import merge_contestant
from arena.arenas.models.contestants import Contestant
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.models.votes import Vote
from arena.boards.queries import board_of, latest_results
from arena.imports.undo import create_undo, run_undo
from arena.jobs.actions import run_in_foreground
from arena.jobs.models import Job
from arena.messages.items import item_of
from arena.util.errors import Conflict
from tests.imports.test_loads import row_counts
from tests.support.helpers import ApiVoter, answers_for, command, fresh_board, load_rows, record

VOTES = [row | {"voter": "ann", "prompt_id": 1} for row in record("P", "Q", 3, 2)]


def undo(*number):
    return command("undo", *number, "--arena=test")


def first_load():
    return Job.objects.earliest("pk").pk


def test_an_undone_load_leaves_nothing_and_can_be_loaded_again(arena):
    before = row_counts()
    rows = [row | {"prompt": "Why?", "answer_a": "So."} for row in VOTES]
    load_rows(arena, [*rows, VOTES[0] | {"source": "judge:owl"}])
    update_arena(arena, anchor=Contestant.objects.first())
    merge_contestant(*Contestant.objects.all())
    fresh_board(arena)

    assert "Removed 6 votes, 1 answer, 1 prompt, 2 models." in undo()
    assert (row_counts(), arena.boards.count()) == (before, 1)
    assert load_rows(arena, rows)["added"] == 5


def test_the_board_is_as_it_was_before(arena):
    load_rows(arena, VOTES)
    before = fresh_board(arena).as_dict()
    load_rows(arena, record("P", "R", 0, 9), "other.jsonl")
    fresh_board(arena)

    undo()

    assert latest_results(board_of(arena)).as_dict() == before


def test_what_a_later_load_uses_stays_until_that_is_undone_too(arena):
    before = row_counts()
    load_rows(arena, [*VOTES, *record("P", "R", 1, 0)], source="s")
    load_rows(arena, [row | {"time": "2025-01-01"} for row in VOTES[:2]], source="s")

    undo(first_load())

    assert (fresh_board(arena).votes, Contestant.objects.count()) == (2, 2)
    undo()
    assert row_counts() == before


def test_a_log_cannot_be_undone_from_under_its_grown_self(arena):
    load_rows(arena, VOTES, "monday.jsonl")
    load_rows(arena, VOTES * 2, "friday.jsonl", overlap="same")

    with pytest.raises(Conflict, match=r"friday\.jsonl has some of the same rows"):
        undo(first_load())
    undo()
    assert Vote.objects.count() == 5
    undo()
    with pytest.raises(Conflict, match="already been undone"):
        undo(first_load())


def test_what_a_load_filled_in_is_emptied_so_that_the_right_file_loads(arena):
    load_rows(arena, VOTES)
    load_rows(arena, [{"prompt_id": 1, "prompt": "Wrong?", "category": "x"}])

    undo()
    load_rows(arena, [{"prompt_id": 1, "prompt": "Right?"}])
    undo(first_load())

    assert list(Prompt.objects.values_list("messages", "category")) == [(item_of(["Right?"]), "")]


def test_peoples_votes_outlive_the_answers_that_they_judged(arena):
    load_rows(arena, answers_for("PQ", 3))
    voter = ApiVoter(arena)
    voter.vote(voter.battle())
    left_open = voter.battle()

    assert "voted on 2 answers" in undo()
    assert (fresh_board(arena).votes, Answer.objects.count()) == (1, 2)
    assert voter.vote(left_open).status_code == 404
    assert ApiVoter(arena).battle() is None
    assert load_rows(arena, answers_for("PQ", 3))["added"] == 6


def test_readers_lose_it_all_at_once_and_a_crash_is_made_good(arena):
    before, seen = row_counts(), []
    load_rows(arena, VOTES)

    def crash(stage, done, total):
        seen.append(fresh_board(arena).votes)
        if stage == "Clearing up":
            raise SystemExit

    with pytest.raises(SystemExit):
        run_in_foreground(job := create_undo(Job.objects.get(), attended=True), run_undo, crash)
    Job.objects.filter(pk=job.pk).update(state=Job.State.QUEUED)
    run_in_foreground(job, run_undo)

    assert (set(seen), row_counts()) == ({5, 0}, before)
    assert job.result["removed"]["votes"] == 5


def test_answers_cannot_be_undone_from_under_their_scores(arena):
    load_rows(arena, answers_for("P", 1))
    load_rows(arena, [{"model": "P", "prompt": "Question 0", "score": 1}], "marks.jsonl")

    with pytest.raises(Conflict, match=r"marks\.jsonl has scores for its answers"):
        undo(first_load())
