"""Report cards: of published verdicts, against the values that their notes give, and of judges."""

import json

import pytest

from arena.arenas.actions import contents_changed
from arena.arenas.models.prompts import Answer
from arena.arenas.models.scores import Score
from arena.arenas.models.votes import Source, Vote
from arena.judging.models import Judge, JudgePrompt, Verdict
from arena.management.commands.report_card import short_card
from arena.util.errors import UserError
from tests.support.helpers import answers_for, command, csv_rows, load_files, load_rows
from tests.support.texts import texts_of


def card(source, *more):
    arguments = "--arena=test", f"--source={source}", "--format=json", *more
    return json.loads(command("report_card", *arguments))


def counts(rate):
    return rate["hits"], rate["of"]


def split(found):
    return [found["verdicts"][name] for name in ("first", "second", "ties", "failed")]


def record(found, model):
    [row] = (one for one in found["records"] if one["model"] == model)
    return row["wins"], row["ties"], row["losses"]


def new_judge(arena, model, method="pairwise"):
    prompt, _ = JudgePrompt.objects.get_or_create(arena=arena, method=method, version=1)
    source = Source.objects.create(arena=arena, kind="judge", name=f"by-{model}")
    model = arena.contestants.filter(name=model).first()
    return Judge.objects.create(source=source, model=model, method=method, prompt=prompt)


def pairs_of_answers():
    answers = list(Answer.objects.order_by("prompt", "contestant__name"))
    return list(zip(answers[::2], answers[1::2], strict=True))


def rule(judge, orders, calls=1):
    """For each pair, the first's share with P shown first and with Q. As a run stores them."""
    for (p, q), shares in zip(pairs_of_answers(), orders, strict=False):
        for (first, second), share in zip(((p, q), (q, p)), shares, strict=True):
            Verdict.objects.create(
                judge=judge, key=f"{first.pk}-{second.pk}", answer=first, rival=second,
                prompt=judge.prompt, value=share, calls=calls,
                reasoning=f"<i>I read {texts_of(first)[0]}", error="Timed out." * (share is None),
            )  # fmt: skip
        if None not in shares:
            Vote.objects.create(
                arena=judge.source.arena, source=judge.source, key=p.pk, prompt=p.prompt,
                contestant_a=p.contestant, contestant_b=q.contestant, answer_a=p, answer_b=q,
                outcome={(1, 0): "a", (0, 1): "b"}.get(shares, "tie"),
            )  # fmt: skip
    contents_changed(judge.source.arena)


def votes_for(winners, **cells):
    return [
        {"model_a": "P", "model_b": "Q", "winner": winner, "prompt": f"Question {place}"} | cells
        for place, winner in enumerate(winners)
    ]


@pytest.fixture
def answered(arena):
    """P's answers are the longer."""
    rows = answers_for("PQ", 10)
    load_rows(
        arena, [one | {"answer": one["answer"] + "!" * (one["model"] == "P")} for one in rows]
    )
    return arena


def test_llmfao(arena, data):
    command("load", data / "llmfao", "--arena=test")

    found = card("judge:gpt4")

    assert (found["verdicts"]["given"], split(found)) == (2139, [943, 1130, 66, 0])
    assert counts(found["agreement"]["with_ties"]["judge"]["agreement"]) == (3705, 8931)
    assert found["rankings"]["spearman"] == pytest.approx(0.731, abs=5e-4)
    assert (found["own_models"], counts(found["own_answers"]["judge"])) == (["GPT 4"], (35, 39))


def test_pandalm(arena, data):
    command("load", data / "pandalm", "--arena=test")

    found = card("judge:gpt-3.5-turbo")

    assert split(found) == [460, 476, 38, 25]
    assert counts(found["agreement"]["majority"]) == (697, 974)
    assert found["disputed"] == 974 - 697
    assert "Response 1 is better" in found["disputes"][0]["reasons"][0]["text"]


def test_arena_hard_has_biases_without_people_and_failures_that_count_once(arena, data):
    for folder in ("old", "old/model_judgment"):
        command("load", data / "arena-hard" / folder, "--arena=test", "--baseline=gpt-4-0314")

    mini, bagel = card("judge:gpt-4o"), card("judge:DeepSeek-R1-Distill-Llama-70B")

    assert (record(mini, "gpt-4o-mini"), mini["verdicts"]["failed"]) == ((60, 2, 18), 0)
    assert counts(mini["position"]["orders_agree"]) == (28, 40)
    assert record(bagel, "jondurbin/bagel-8b-v1.0") == (3, 3, 71)
    assert (counts(bagel["position"]["orders_agree"]), bagel["verdicts"]["failed"]) == ((33, 37), 3)
    assert mini["length"]["judge"]["lower"] > 0.5
    assert (mini["own_answers"], mini["length"]["people"]["value"]) == (None, None)


def test_gemba_orders_systems_alike_with_and_without_a_reference(arena, data):
    systems = csv_rows((data / "evals/gemba/wmt22_en-de_system.csv").read_text())
    for name in ("da_ref", "da_noref"):
        rows = [{"model": one["system"], "prompt_id": "all", "score": one[name]} for one in systems]
        load_rows(arena, rows, source=f"judge:{name}")

    found = card("judge:da_noref", "--against=judge:da_ref")["rankings"]

    assert counts(found["pairwise_accuracy"]) == (98, 105)
    assert found["models"][0]["other_value"] == pytest.approx(
        max(float(one["da_ref"]) for one in systems)
    )


def test_a_judge_that_always_says_a_disagrees_with_itself(answered):
    rule(judge := new_judge(answered, "P"), [(1, 1)] * 10)

    found = card(judge.source)

    assert record(found, "P") == (0, 10, 0)
    assert "a clear lean to the first" in found["position"]["text"]
    assert "disagrees with itself on 100.0% of 10 pairs" in short_card(judge.source)


def test_failures_are_counted_apart_and_biases_stand_beside_peoples(answered):
    rule(judge := new_judge(answered, "P"), [(1, 0)] * 6 + [(0, 1)] * 2 + [(None, 1)] * 2)
    load_rows(answered, votes_for("aabbbbbbaa"), source="crowd")
    load_rows(answered, votes_for("aaaa", blind=False) + votes_for("aa", excluded=True))

    found = card(judge.source)

    assert (found["records"][0]["win_rate"], found["records"][0]["judged"]) == (0.75, 8)
    assert (found["verdicts"]["failed_pairs"], found["failures"][0]["count"]) == (2, 2)
    for bias in (found["length"], found["own_answers"]):
        assert [bias[one]["value"] for one in ("judge", "people", "gap")] == [0.75, 0.25, 0.5]
    assert [one["about"] for one in found["disputes"][0]["reasons"]] == [
        "With P first",
        "With Q first",
    ]
    assert "75.0%" in command("report_card", "--arena=test", f"--source={judge.source}")


def test_a_rule_says_nothing_of_position_and_a_panel_has_its_members_verdicts(answered):
    by_rule, asked, panel = (new_judge(answered, name) for name in ("P", "Q", "panel"))
    panel.members.set([by_rule, asked])
    rule(by_rule, [(1, 0)] * 4, calls=0)
    rule(asked, [(1, 1)] * 3)

    found = card(panel.source)

    assert card(by_rule.source)["position"] is None
    assert (found["verdicts"]["given"], found["verdicts"]["by_rule"]) == (14, 8)
    assert counts(found["position"]["orders_agree"]) == (0, 3)


def test_no_verdicts_comes_with_the_reason(answered):
    rule(judge := new_judge(answered, "P"), [(None, None)] * 2)
    unread = {"question_id": 1, "model": "P", "judge": "mute", "games": [{"score": None}] * 2}
    scorer, answer = new_judge(answered, "Q", "score"), Answer.objects.first()
    Score.objects.create(source=scorer.source, prompt=answer.prompt, contestant=answer.contestant)
    load_files(answered, {"judgments.jsonl": json.dumps(unread)}, baseline="Q")

    assert short_card(judge.source) == "No verdicts: all 4 failed.\n  4 failed: Timed out."
    assert short_card(scorer.source).startswith("No verdicts")
    assert split(card("judge:mute")) == [0, 0, 0, 2]
    command("undo", answered.jobs.latest("pk").pk, "--arena=test")
    assert not Source.objects.filter(name="mute").exists()


@pytest.mark.parametrize(("method", "expected"), [("score", (1, 2, 0)), ("gemba", (2, 1, 0))])
def test_scores_are_read_as_votes_and_peoples_scores_stand_in(answered, method, expected):
    judge = new_judge(answered, "Q", method)
    values = [(7.2, 7.1), (5, 5), (9, 8.8), (None, 3)]
    for both, pair in zip(pairs_of_answers(), values, strict=False):
        for answer, value in zip(both, pair, strict=True):
            slot = {"prompt": answer.prompt, "contestant": answer.contestant}
            Score.objects.create(source=judge.source, value=value, **slot)
    rows = [{"model": m, "prompt": "Question 2", "score": s} for m, s in (("P", 1), ("Q", 2))]
    load_rows(answered, rows, source="people:experts")

    found = card(judge.source)

    assert record(found, "P") == expected
    assert counts(found["rankings"]["pairwise_accuracy"]) == (0, 1)
    assert [one["scores"] for one in found["disputes"][0]["sides"]] in ([[9], [8.8]], [[8.8], [9]])


def test_only_a_judge_has_a_card_and_not_against_itself(answered):
    load_rows(answered, votes_for("a"), source="crowd")
    load_rows(answered, votes_for("b"), source="judge:j")

    with pytest.raises(UserError, match=r"not a judge or a grader.*judge:j"):
        card("people:crowd")
    with pytest.raises(UserError, match="against itself"):
        card("judge:j", "--against=j")
