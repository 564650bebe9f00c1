"""`grade` and `compare` on files, which need no database."""

import json

import pytest

from arena.errors import UserError
from tests.helpers import command, csv_rows, json_lines, quiz

SENTENCES = [
    ("the cat sat on the mat", "the cat sat on a mat"),
    ("a quick brown fox jumps over the dog", "the quick brown fox jumps over the lazy dog"),
    ("it is raining today", "it rains today"),
]


@pytest.fixture
def run(tmp_path):
    def run(name, rows, *options, file="rows.jsonl"):
        (path := tmp_path / file).write_text(rows if isinstance(rows, str) else json_lines(rows))
        return json.loads(command(name, path, *options, "--format", "json"))

    return run


def scores(**by_model):
    return [
        {"model": model, "prompt_id": item, "score": score}
        for model, values in by_model.items()
        for item, score in enumerate(values)
    ]


def test_an_unreadable_answer_is_wrong_and_a_graders_error_is_neither(run):
    text = "answer,reference\nA,A\nB,B\nC,D\nNo idea,A\nA,not a letter\nA,\n"

    found = run("grade", text, "--grader", "choice", file="data.csv")

    [row] = found["models"]
    assert [row[name] for name in ("mean", "items", "invalid", "errors")] == [0.5, 4, 1, 1]
    assert (row["valid_rate"], found["baselines"]) == (0.75, {"random": None, "majority": 0.5})
    assert any("no reference" in note and "row 7" in note for note in found["notes"])
    assert any("Not graded" in note and "row 6" in note for note in found["notes"])


def test_scores_come_with_wilsons_interval_by_subject_and_beside_the_baselines(run):
    found = run("grade", quiz({"P": "A" * 60 + "B" * 40}, "xxxy"), "--grader", "choice")

    [row] = found["models"]
    assert (row["lower"], row["upper"]) == pytest.approx((0.5020, 0.6906), abs=1e-4)
    assert [(one["subject"], one["items"], one["mean"]) for one in row["subjects"]] == [
        ("x", 75, 0.6),
        ("y", 25, 0.6),
    ]
    assert found["baselines"] == {"random": 0.25, "majority": 1}


def test_samples_of_one_prompt_are_one_item(run):
    rows = quiz({"P": "AB"}) + quiz({"P": "A"}) * 8

    [row] = run("grade", rows, "--grader", "choice")["models"]

    assert (row["mean"], row["items"], row["answers"]) == (0.5, 2, 10)


def test_references_can_come_from_a_file_of_prompts(tmp_path):
    (tmp_path / "q.csv").write_text("prompt_id,prompt,reference\n1,Two and two?,4\n2,Ten?,10\n")
    (tmp_path / "a.csv").write_text("model,prompt_id,answer\nP,2,It is 1.\nP,1,It is 4.\n")
    (tmp_path / "b.csv").write_text("model,prompt,answer\nQ,Ten? ,10\n")

    printed = command("grade", tmp_path, "--grader", "numeric", "--format", "csv")

    assert [(row["model"], row["mean"]) for row in csv_rows(printed)] == [
        ("Q", "1.0"),
        ("P", "0.5"),
    ]


def test_each_turn_with_a_reference_is_graded_and_a_list_for_one_turn_is_alternatives(run):
    turns = {"prompt_turns": ["1", "2", "3"], "answer_turns": ["a", "b", "c"]}
    rows = [
        turns | {"model": "P", "reference_turns": ["a", "", "x"]},
        {"model": "Q", "prompt": "4", "answer": "b", "reference": ["a", "b"]},
    ]

    found = run("grade", rows, "--grader", "exact")

    assert {row["model"]: row["mean"] for row in found["models"]} == {"P": 0.5, "Q": 1}


def test_bleu_is_of_the_corpus_and_is_compared_by_the_bootstrap_alone(run):
    rows = [
        {"model": model, "prompt_id": number, "answer": pair[side], "reference": pair[1]}
        for side, model in enumerate("PQ")
        for number, pair in enumerate(SENTENCES)
    ]

    table, duel = (
        run("grade", rows, "--grader", "bleu"),
        run("compare", rows, "P", "Q", "--grader", "bleu"),
    )

    assert table["models"][1]["mean"] == pytest.approx(55.10, abs=0.01)  # the mean is 45.04
    assert duel["difference"] == pytest.approx(55.10 - 100, abs=0.01)
    assert [name for name, test in duel["tests"].items() if test] == ["bootstrap"]


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ({"P": "A" * 980 + "B" * 20}, ["saturated"]),
        ({"P": "A" * 30 + "B" * 20, "Q": "AB" * 25}, ["too small for close"]),
        ({"P": "ABCD" * 200}, ["above random"]),
        ({"P": "AAB" * 300, "Q": "AAB" * 270 + "BBA" * 30}, []),
    ],
)
def test_a_benchmark_is_called_saturated_or_too_small_only_when_it_is(run, marks, words):
    notes = run("grade", quiz(marks), "--grader", "choice")["notes"]

    assert len(notes) == len(words)
    assert all(word in note for word, note in zip(words, notes, strict=True))


def test_the_scores_that_grade_writes_can_be_compared(run, tmp_path):
    rows = quiz({"P": "AAAB?", "=Q": "ABBBB"})
    for name in ("scores.csv", "scores.parquet"):
        run("grade", rows, "--grader", "choice", "--output", tmp_path / name)

        duel = json.loads(command("compare", tmp_path / name, "P", "=Q", "--format", "json"))

        assert duel["difference"] == pytest.approx(0.4)
    written = csv_rows((tmp_path / "scores.csv").read_text("utf-8-sig"))
    assert [(row["extracted"], row["valid_answer"]) for row in written[3:5]] == [
        ("B", "true"),
        ("", "false"),
    ]


def test_scores_are_joined_on_the_prompt_and_the_unmatched_are_reported(run):
    rows = scores(X=[*map(int, "0010011111"), 1, 1], Y=[*map(int, "0000100111"), None])

    duel = run("compare", rows[::-1], "X", "Y")

    assert (duel["items"], duel["only_a"], duel["only_b"]) == (10, 2, 0)
    assert (duel["difference"], duel["chosen"]) == (pytest.approx(0.2), "mcnemar")
    assert {name: test["p"] for name, test in duel["tests"].items()} == {
        "bootstrap": pytest.approx(2 * 0.2136, abs=0.03),
        "t": pytest.approx(0.3434, abs=1e-4),
        "wilcoxon": pytest.approx(0.625),
        "mcnemar": pytest.approx(0.625),
    }


def test_mcnemar_does_not_apply_to_graded_scores(run):
    rows = scores(X=[78, 64, 91, 55, 83, 70, 62, 88], Y=[71, 66, 80, 50, 74, 69, 65, 76])

    tests = run("compare", rows, "X", "Y")["tests"]

    assert (tests["mcnemar"], tests["t"]["p"]) == (None, pytest.approx(0.0444, abs=1e-4))


def test_a_cluster_column_takes_away_a_false_certainty(run):
    rows = scores(X=[1] * 60 + [0] * 40, Y=[0] * 60 + [1] * 40)
    told = [row | {"story": f"Once upon a time {row['prompt_id'] // 10}" * 50} for row in rows]

    plain, clustered = (
        run("compare", rows, "X", "Y"),
        run("compare", told, "X", "Y", "--map", "cluster=story"),
    )

    assert plain["p"] < 0.06
    assert (clustered["clusters"], clustered["p"] > 0.4) == (10, True)


def test_all_pairs_and_subsets_are_corrected_by_holms_method_by_default(run):
    rows = scores(X=[1] * 12, Y=[0] * 6 + [1] * 6, Z=[0] * 12)
    rows = [row | {"category": "xy"[row["prompt_id"] >= 6]} for row in rows]

    holm, bonferroni = (
        run("compare", rows, *options)["pairs"] for options in ((), ("--correction", "bonferroni"))
    )

    assert [one["p"] for one in holm] == pytest.approx([1 / 32, 1 / 2048, 1 / 32])
    assert [one["p_adjusted"] for one in holm] == pytest.approx([2 / 32, 3 / 2048, 2 / 32])
    assert bonferroni[0]["p_adjusted"] == pytest.approx(3 / 32)
    first, _ = run("compare", rows, "X", "Y")["subsets"]
    assert (first["subject"], first["p_adjusted"], first["is_clear"]) == ("x", 2 / 32, False)


@pytest.mark.parametrize(
    ("name", "rows", "options", "message"),
    [
        ("grade", quiz({"P": "A"}), (), "Give --grader"),
        ("grade", quiz({"P": "A"}), ("--grader", "nope"), "choice"),
        ("grade", quiz({"P": "A"}), ("--grader", "exact", "--option", "x"), "NAME=VALUE"),
        ("grade", quiz({"P": "A"}), ("--grader", "iou"), "could grade nothing. Row 1"),
        ("grade", [{"model": "P", "prompt": "x", "answer": "y"}], ("--grader", "exact"), "--map"),
        ("compare", quiz({"P": "A"}), ("P", "Q"), "give --grader"),
        ("compare", scores(P=[1]), ("P", "Q"), "Those that do: P"),
        ("compare", scores(P=[1]), ("P", "P"), "two different"),
        ("compare", scores(P=[1]), ("P",), "Name two"),
        ("compare", scores(P=[1, None], Q=[None, 1]), ("P", "Q"), "no item in common"),
        ("compare", scores(P=[1, 0], Q=[0, 0]), ("P", "Q", "--gap", "-1"), "gap"),
        (
            "compare",
            [row | {"source": row["model"]} for row in scores(P=[1], Q=[0])],
            (),
            "--source",
        ),
        (
            "compare",
            [{"model": model, "answer": "a", "reference": "a"} for model in "PQ"],
            ("P", "Q", "--grader", "exact"),
            "never by their places",
        ),
    ],
)
def test_a_mistake_names_its_cure(run, name, rows, options, message):
    with pytest.raises(UserError, match=message):
        run(name, rows, *options)


def test_mmlu_pros_files_give_the_published_counts_and_p(data):
    def printed(*arguments):
        return json.loads(command(*arguments, "--format", "json"))

    folder, pair = data / "mmlu-pro", ("gemini-1.5-pro-002", "gemini-1.5-flash-002")
    table = printed("grade", folder, "--grader", "choice", "--option", "rule=mmlu-pro")
    duel = printed("compare", folder, *pair)

    assert [(round(410 * row["mean"]), row["invalid"]) for row in table["models"]] == [
        *((292, 0), (259, 6), (194, 46), (177, 65), (71, 73))
    ]
    assert duel["tests"]["mcnemar"]["p"] == pytest.approx(0.0014245, abs=1e-7)
    assert (duel["overlap"]["only_a"], duel["overlap"]["only_b"]) == (64, 32)
