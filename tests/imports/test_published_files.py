"""Real files, against the values that their notes give."""

import json
from collections import Counter

import pytest
from django.db.models import Sum

from arena.arenas.actions import create_arena
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.models.scores import Score
from arena.arenas.models.votes import Vote
from arena.formats.unpacking import zipfile
from tests.formats.containers import as_zip
from tests.support.helpers import command, csv_rows, fresh_board, load_files
from tests.support.texts import texts_of


@pytest.fixture
def load(arena, data):
    return lambda *names: command("load", *(data / name for name in names), "--arena=test")


def outcomes(**filters):
    return Counter(Vote.objects.filter(**filters).values_list("outcome", flat=True))


def totals():
    return dict(Score.objects.values_list("contestant__name").annotate(Sum("value")))


def test_llmfao_joins_its_answers_and_keeps_its_judge_apart(load, arena, data):
    load("llmfao")
    exported, copy = command("export", "votes", "--arena=test"), create_arena("copy")

    assert outcomes(source__kind="people") == {"a": 2911, "b": 2549, "tie": 3471}
    assert outcomes(source__kind="judge") == {"a": 943, "b": 1130, "tie": 66}
    assert (Answer.objects.count(), Answer.objects.filter(is_blank=True).count()) == (1133, 69)
    assert not outcomes(answer_a=None) + outcomes(answer_b=None)
    load_files(copy, {"votes.csv": exported})
    rated = json.loads(command("rate", data / "llmfao", "--format=json"))
    assert fresh_board(copy).as_dict() == fresh_board(arena).as_dict()
    assert rated["standings"] == fresh_board(arena).as_dict()["standings"]


def test_arena_hard_in_both_layouts_with_the_baseline_on_each_side(load, arena, data):
    command("load", data / "arena-hard/old", "--arena=test", "--baseline=gpt-4-0314")
    again = load("arena-hard/new")

    def record(model):
        first, second = outcomes(contestant_a__name=model), outcomes(contestant_b__name=model)
        return first["a"] + second["b"], first["tie"] + second["tie"], first["b"] + second["a"]

    assert again.count("added; 40 already there") == 4
    assert (Prompt.objects.count(), Answer.objects.count()) == (40, 200)
    assert record("gpt-4o-mini") == (60, 2, 18)
    assert record("jondurbin/bagel-8b-v1.0") == (3, 3, 71)
    assert (fresh_board(arena).votes, fresh_board(arena, "judge:gpt-4o").votes) == (0, 80)


def test_pandalm_has_three_people_a_pair_and_a_judge(load):
    load("pandalm/testset-v1.json")
    report = load("pandalm/gpt-3.5-turbo-testset-v1.json")

    people = list(Vote.objects.filter(source__kind="people").order_by("pk"))
    labels = [Counter(one.outcome for one in people[at : at + 3]) for at in range(0, 2997, 3)]
    assert Counter(one.most_common()[0][0] for one in labels) == {"a": 422, "b": 472, "tie": 105}
    assert outcomes(source__kind="judge") == {"a": 460, "b": 476, "tie": 38}
    assert "25 skipped" in report
    assert (Prompt.objects.count(), list(texts_of(people[157 * 3].answer_a))) == (170, ["true"])


def test_mmlu_pro_keeps_its_keys_and_the_published_scores(load):
    load("mmlu-pro")

    assert totals() == {
        "gemini-1.5-pro-002": 292,
        "gemini-1.5-flash-002": 260,
        "Meta-Llama-3_1-8B-Instruct": 198,
        "Mixtral-8x7B-Instruct-v0.1": 177,
        "Llama-2-7b-hf": 71,
    }
    assert Prompt.objects.filter(prompt_set="mmlu-pro").count() == 410
    keys = Counter(one.reference[0] for one in Prompt.objects.filter(category="abstract_algebra"))
    assert keys == {"A": 22, "B": 26, "C": 31, "D": 21}


def test_the_harnesses_logs(load, arena):
    load("harness")
    answers = csv_rows(command("export", "answers", "--arena=test"))

    def answered(**cells):
        return [row["answer"] for row in answers if row.items() >= cells.items()]

    assert answered(prompt_id="request-1", prompt="What is 2+2?") == ["The answer to 2+2 is 4."]
    assert answered(prompt_id="1", prompt_set="") == ["J'ai faim."] * 2
    assert len(answered(prompt_set="inspect_evals/arc_easy", prompt_id="1", reference="A")) == 2
    assert totals() == {
        "ollama/qwen2.5:0.5b": 1,
        "anthropic/claude-sonnet-4-0": 5,
        "openai:gpt-4o-mini (prompt 1)": None,
        "openai:gpt-4o-mini (prompt 2)": None,
        "samples_math_perturbed_full_2026-01-21T03-44-18.458309": 0,
    }
    assert (Score.objects.count(), arena.boards.filter(source__kind="grader").count()) == (26, 3)


def test_a_batchs_output_can_follow_its_input(load):
    load("harness/batch-input.jsonl")

    assert "3 answers added" in load("harness/batch-output.jsonl")


def test_an_inspect_log_is_the_same_as_an_archive(load, data, tmp_path):
    log = json.loads((data / "harness/inspect-arc-easy-sonnet.json").read_text())
    members = {f"samples/{one['id']}_epoch_1.json": json.dumps(one) for one in log.pop("samples")}
    archive = as_zip(members | {"header.json": json.dumps(log)}, zipfile.ZIP_ZSTANDARD)
    (tmp_path / "run.eval").write_bytes(archive)
    load("harness/inspect-arc-easy-sonnet.json")

    assert "0 answers added; 5 already there" in load(tmp_path / "run.eval")
