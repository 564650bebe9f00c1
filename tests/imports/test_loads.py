from datetime import timedelta

import pytest
from django.utils import timezone

from arena.arenas.contestants import update_contestant
from arena.arenas.models.contestants import Contestant
from arena.arenas.models.loads import Load
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.models.scores import Score
from arena.arenas.models.voters import Voter
from arena.arenas.models.votes import Source, Vote
from arena.arenas.queries import contestants_of
from arena.imports import job
from arena.imports.writers import known_prompts, vote_texts, voters
from arena.jobs.actions import JobStopped, cancel_job
from arena.jobs.models import Job
from arena.messages.items import item_of
from arena.util.errors import BadFile, UserError
from arena.voting.pools import can_hold_battles
from tests.support.helpers import (
    answers_for,
    fresh_board,
    json_lines,
    load_files,
    load_rows,
    record,
)
from tests.support.texts import texts_of

VOTES = [row | {"voter": "ann", "prompt_id": 1} for row in record("P", "Q", 3, 2)]


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(job, "BATCH_SIZE", 2)
    monkeypatch.setattr(job, "VOTES_AT_ONCE", 2)


@pytest.fixture(autouse=True, params=["remembering", "forgetting"])
def _memory(request, monkeypatch):
    """A large load forgets prompts and voters, and must come to the same result."""
    for module in (voters, known_prompts, vote_texts) if request.param == "forgetting" else ():
        monkeypatch.setattr(module, "MOST_REMEMBERED", 0)


def row_counts():
    return [
        table.objects.count() for table in (Answer, Contestant, Load, Prompt, Source, Vote, Voter)
    ]


def answer(model="P", text="An apple.", **prompt):
    return {"model": model, "answer": text, **(prompt or {"prompt": "Name a fruit."})}


def test_the_same_files_twice_add_nothing(arena):
    files = {
        "answers.jsonl": json_lines([answer(), answer(), answer("Q")]),
        "prompts.csv": "prompt_id,prompt\n1,Name a fruit.",
        "votes.jsonl": json_lines(VOTES),
    }

    first, second = load_files(arena, files), load_files(arena, files)

    assert [report["added"] for report in first] == [1, 3, 5]
    assert [(report["added"], report["existing"]) for report in second] == [(0, 1), (0, 3), (0, 5)]


def test_a_grown_file_adds_only_its_new_rows_under_any_name(arena):
    load_rows(arena, VOTES, "monday.jsonl")

    report = load_rows(arena, VOTES + VOTES[:2], "friday.jsonl", overlap="same")

    assert (report["added"], report["source"]) == (2, "people:monday")


def test_files_given_one_source_share_their_votes(arena):
    load_rows(arena, VOTES, source="pilot")

    assert load_rows(arena, VOTES[::-1], source="pilot")["added"] == 0


def test_a_judges_votes_never_pool_with_peoples(arena):
    load_rows(arena, VOTES)
    load_rows(arena, record("P", "Q", 0, 7), source="judge:owl")
    load_rows(arena, [VOTES[0] | {"source": "hawk", "source_kind": "judge"}])

    assert [fresh_board(arena, source).votes for source in ("", "judge:owl", "judge:hawk")] == [
        5,
        7,
        1,
    ]


def test_one_vote_id_cannot_name_two_votes(arena):
    first, other = (row | {"vote_id": "x"} for row in record("P", "Q", 1, 1))

    with pytest.raises(
        BadFile, match=r"row 2: the vote_id 'x' belongs to a different vote in row 1"
    ):
        load_rows(arena, [first, other])
    assert load_rows(arena, [first, first], source="s")["added"] == 1
    assert load_rows(arena, [other], source="s")["corrected"] == 1


@pytest.mark.parametrize("change", [{"model_b": "R"}, {"voter": "bo"}])
def test_nor_across_the_files_of_one_source(arena, change):
    vote = VOTES[0] | {"vote_id": 1}
    load_rows(arena, [vote], source="s")

    with pytest.raises(BadFile, match="row 1: the vote_id '1' belongs to a different vote"):
        load_rows(arena, [vote | change], source="s")


def test_a_column_that_may_name_the_voter_is_pointed_out(arena):
    [report] = load_files(arena, {"votes.csv": "model_a,model_b,winner,The Rater\nP,Q,tie,ann"})

    assert report["notes"] == [
        "No column names the voter. If The Rater does, read it so (--map 'voter=The Rater')."
    ]


def test_a_fault_in_the_last_row_of_the_last_file_leaves_no_trace(stocked):
    before = row_counts()
    good = json_lines(answers_for(["new"], 5))

    with pytest.raises(BadFile, match=r"b\.jsonl, row 6: no prompt has the id '9'"):
        load_files(stocked, {"a.jsonl": good, "b.jsonl": good + json_lines([answer(prompt_id=9)])})

    assert row_counts() == before
    assert Job.objects.latest("pk").state == Job.State.FAILED


def test_a_dry_run_reports_and_keeps_nothing(arena):
    before = row_counts()

    assert load_rows(arena, VOTES, dry_run=True)["added"] == 5
    assert row_counts() == before


def test_readers_see_nothing_of_a_load_until_it_ends(arena):
    seen = []

    def look(stage, done, total):
        if stage == "Finishing":
            seen.append(
                (
                    Vote.objects.count(),
                    fresh_board(arena).votes,
                    len(contestants_of(arena)),
                    can_hold_battles(arena),
                )
            )

    files = {"a.jsonl": json_lines(answers_for("PQ", 1)), "v.jsonl": json_lines(VOTES)}
    load_files(arena, files, look)

    assert seen == [(5, 0, 0, False)]
    assert (fresh_board(arena).votes, can_hold_battles(arena)) == (5, True)


def test_a_cancelled_load_stops_and_clears_up(arena):
    before = row_counts()

    with pytest.raises(JobStopped):
        load_rows(
            arena, VOTES, watcher=lambda _, done, total: done and cancel_job(Job.objects.get())
        )

    assert row_counts() == before


def test_the_next_load_clears_what_a_killed_one_left(arena):
    load_rows(arena, VOTES + record("P", "ghost", 1, 0))
    Load.objects.update(is_visible=False)
    lapsed = timezone.now() - timedelta(seconds=1)
    Job.objects.update(state=Job.State.RUNNING, lease_until=lapsed)

    assert load_rows(arena, VOTES)["added"] == Vote.objects.count() == 5
    assert Contestant.objects.count() == 2


def test_prompts_match_by_trimmed_text(arena):
    load_rows(arena, [answer()])

    report = load_rows(arena, [answer("Q", prompt="Name a fruit. "), answer("Q", prompt="Other")])

    assert "1 prompt matched, 1 new" in report["summary"]
    assert can_hold_battles(arena)


def test_a_prompt_gains_its_id_text_and_category_from_later_files(arena):
    load_rows(arena, VOTES)
    load_rows(arena, [answer(prompt="Why?")])

    load_files(arena, {"p.csv": "prompt_id,prompt,category,reference\n1,How?,x,So.\n2,Why?,y,"})

    stored = Prompt.objects.order_by("pk").values_list(
        "external_id", "messages", "category", "reference"
    )
    assert list(stored) == [
        ("1", item_of(["How?"]), "x", ["So."]),
        ("2", item_of(["Why?"]), "y", []),
    ]


def test_colliding_ids_need_a_prompt_set(arena):
    load_rows(arena, [answer(prompt_id=1, prompt="Why?")])
    other = [answer(prompt_id=1, prompt="How?")]

    with pytest.raises(UserError, match=r"(?s)prompt text differs.*--prompt-set"):
        load_rows(arena, other)
    assert load_rows(arena, other, prompt_set="second")["new_prompts"] == 1


def test_one_prompt_twice_is_two_samples_reported_with_both_rows(arena):
    report = load_rows(arena, [answer(), answer("Q"), answer(text="A pear.")])

    assert report["notes"] == ["Same model and prompt, kept as samples: rows 1 and 3."]
    assert list(Answer.objects.order_by("pk").values_list("sample", flat=True)) == [0, 0, 1]


@pytest.mark.parametrize("blank", ["", " \n", None, float("nan"), "<think>Let me count"])
def test_a_blank_answer_is_stored_and_reported_but_never_shown(arena, blank):
    report = load_rows(arena, [answer(), answer("Q", blank)])

    assert (report["added"], can_hold_battles(arena)) == (2, False)
    assert report["notes"] == ["Blank answer, stored but never put to a vote: row 2."]


def test_a_renamed_model_is_still_found_by_its_files(arena):
    load_rows(arena, [answer()])
    update_contestant(Contestant.objects.get(), name="Better name")

    report = load_rows(arena, [answer(), answer("Better name")])

    assert (report["new_models"], Contestant.objects.count()) == (0, 1)


def test_answers_inside_a_vote_file_are_stored_once(arena):
    texts = {"prompt": "Why?", "answer_a": "Because.", "answer_b": "No idea."}

    load_rows(arena, [row | texts for row in record("P", "Q", 2, 1)])

    assert Answer.objects.count() == 2
    assert {texts_of(vote.answer_b)[0] for vote in Vote.objects.all()} == {"No idea."}


def test_characters_that_no_database_holds_are_replaced(arena):
    load_rows(arena, [answer(text="a\0b\ud800c")])

    assert list(texts_of(Answer.objects.get())) == ["a\ufffdb\ufffdc"]


def test_a_dated_log_may_grow_at_its_start(arena):
    log = [row | {"time": f"2025-01-0{9 - day}"} for day, row in enumerate(VOTES)]
    load_rows(arena, log[2:], "monday.jsonl")

    assert load_rows(arena, log, "friday.jsonl")["added"] == 2


def test_skipped_rows_leave_nothing_of_themselves(arena):
    rows = [
        answer(prompt_id=1, prompt="Why?") | {"score": 1},
        answer("ghost", prompt_id=1, prompt="How?") | {"score": 1},
        answer("ghost", prompt_id=2) | {"score": 1},
        {"answer": "No model", "model": "", "prompt": "Who?"},
    ]

    report = load_rows(arena, rows, skip_bad_rows=True)

    assert [one["row"] for one in report["refusals"]] == [2, 3, 4]
    assert (report["added"], report["refused"]) == (1, 3)
    assert [table.objects.count() for table in (Contestant, Prompt, Score)] == [1, 1, 1]


def test_a_dry_run_lists_every_bad_row_and_ends_as_the_load_would(arena):
    bad = VOTES[0] | {"winner": "draw?"}

    with pytest.raises(BadFile, match=r"row 1: .* all but the 2 bad rows"):
        load_rows(arena, [bad, *VOTES, bad], dry_run=True)

    [report] = Job.objects.get().result["files"]
    assert (report["added"], [one["row"] for one in report["refusals"]]) == (5, [1, 7])


def test_a_dry_run_counts_as_the_load_does_across_files(arena):
    files = {"a.jsonl": json_lines(VOTES), "b.jsonl": json_lines(VOTES * 2)}

    dry_run = load_files(arena, files, overlap="same", dry_run=True)

    assert dry_run == load_files(arena, files, overlap="same")


def test_a_load_points_out_similar_names_and_unanswered_prompts(arena):
    load_rows(arena, answers_for(["GPT-4"], 3))

    load_rows(arena, answers_for(["gpt4"], 2), dry_run=True)

    result = Job.objects.latest("pk").result
    assert result["similar_names"][0].startswith("'gpt4' and 'GPT-4' may be one model")
    assert result["coverage"]["models"][0] == {
        "model": "gpt4",
        "answered": 2,
        "missing": ["Question 2"],
    }
    assert (result["coverage"]["prompts"], result["coverage"]["by_all"]) == (3, 2)


def test_scores_are_not_doubled_or_overwritten(arena):
    scores = [{"model": "P", "prompt_id": 1, "score": value} for value in (1, 0, "")]

    assert [load_rows(arena, scores)["added"] for _ in range(2)] == [3, 0]
    with pytest.raises(UserError, match="2 scores differ"):
        load_rows(arena, scores[1:])
    assert load_rows(arena, scores[1:], source="second")["source"] == "grader:second"


def test_a_conversation_that_goes_on_under_one_id_is_two_prompts(arena):
    def battle(*texts):
        roles = ("user", "assistant") * 2
        messages = [
            {"role": role, "content": text} for role, text in zip(roles, texts, strict=False)
        ]
        return record("P", "Q", 1, 0)[0] | {"question_id": "c", "conversation_a": messages}

    load_rows(arena, [battle("Hi", "Hello", "Why?", "So."), battle("Hi", "Hello")] * 2)

    assert sorted(len(list(texts_of(one))) for one in Prompt.objects.all()) == [1, 2]


def test_a_vote_in_both_models_exports_counts_once(arena):
    header = "prompt,model_a,model_b,response_a,response_b,judge,winner\n"

    load_files(
        arena, {"P.csv": header + "Hi,P,Q,x,y,human,A", "Q.csv": header + "Hi,Q,P,y,x,human,B"}
    )

    assert fresh_board(arena).votes == 1


@pytest.mark.parametrize(
    ("again", "options"),
    [
        ("model_a,model_b,winner,id,who\nP,Q,model_a,1.0,ann\nP,Q,tie,,bo", {}),
        (",model_a,model_b,winner,id,who\n0,P,Q,Model A,1,ann\n1,P,Q,tie,2,bo", {}),
        (
            "model_a,model_b,winner,id,who\nP,Q,model_a,1,ann\nP,Q,tie,2,bo",
            {"columns": {"voter": "who"}},
        ),
    ],
)
def test_a_log_that_was_saved_or_read_another_way_is_still_that_log(arena, again, options):
    load_files(arena, {"log.csv": "model_a,model_b,winner,id,who\nP,Q,model_a,1,ann"})

    added = [load_files(arena, {"log.csv": again}, **options)[0]["added"] for _ in range(2)]

    assert added == [1, 0]


def test_a_mended_file_adds_only_the_rows_that_were_refused(arena):
    load_rows(arena, [VOTES[0], VOTES[1] | {"winner": "?"}, VOTES[4]], skip_bad_rows=True)

    mended = [VOTES[0], VOTES[1], VOTES[4]]
    assert load_rows(arena, mended, "mended.jsonl", overlap="same")["added"] == 1


def test_a_further_sample_counts_though_its_text_is_the_same(arena):
    for sample, score in ((0, 1), (3, 0), (3, 0)):
        load_rows(arena, [answer() | {"sample": sample, "score": score}])

    assert list(Score.objects.order_by("pk").values_list("sample", "value")) == [(0, 1), (3, 0)]
    assert Answer.objects.count() == 2


def test_answers_by_id_wait_for_the_answers_that_give_the_text(arena):
    load_rows(arena, VOTES)

    load_files(
        arena, {"P.csv": "prompt_id,answer\n1,So.", "Q.csv": "prompt_id,prompt,answer\n1,Why?,No."}
    )

    coverage = Job.objects.latest("pk").result["coverage"]
    assert (coverage["prompts"], coverage["by_all"]) == (1, 1)
