"""`grade` and `compare` on files, which need no database."""

import io
import json

import pytest
from django.core.management import call_command

from arena.formats.reader import DataFile
from arena.util.errors import UserError
from tests.support.helpers import command, csv_rows, json_lines, quiz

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
        ({"P": "A" * 5}, ["too small"]),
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
        ("compare", scores(P=[1], R=[1]), ("P", "Q"), "Those that do: P"),
        ("compare", scores(P=[1]), (), "only one model here, P"),
        ("compare", scores(P=[1, None], Q=[None, 1]), (), "of its own .--source NAME"),
        ("compare", scores(P=[1, 0], Q=[0, 0]), ("P", "Q", "--gap", "101"), "over 100.0 points"),
        ("grade", quiz({"P": "A"}), ("--grader", "choice", "--output", "x.xlsx"), "in .csv"),
        (
            "compare",
            [{"model": model, "answer": "a", "reference": "a", "id": 1} for model in "PQ"],
            ("--grader", "exact"),
            "--map prompt_id=id",
        ),
        ("compare", scores(P=[1], Q=[1]), ("P", "P"), "two different"),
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


def marks(run, tmp_path, grader, cases, *options):
    rows = [
        {"model": "P", "prompt_id": number, "answer": answer, "reference": reference}
        for number, (answer, reference, _) in enumerate(cases)
    ]
    run("grade", rows, "--grader", grader, "--output", tmp_path / "out.jsonl", *options)
    return [json.loads(line)["score"] for line in (tmp_path / "out.jsonl").read_text().splitlines()]


BOX, WIDE = {"W": 0, "S": 0, "E": 2, "N": 2}, {"W": 0, "S": 0, "E": 4, "N": 2}
JSON_CASES = [
    ("[1,2]", [1, 2], 1),
    ("1", [1, 2], 0),
    ("[1]", [1], 1),
    ('{"zip": "12345", "n": 2}', {"zip": "12345", "n": 2}, 1),
    ('["a","b"]', ["a", "b"], 1),
    ('"a"', ["a", "b"], 0),
    ("[1]", ["[1]", "[2]"], 1),
    ("true", [True, False], 0),
    ('{"b": [null, "é"], "a": 1.5}', {"a": 1.5, "b": [None, "é"]}, 1),
    ('{"a": 1}', [{"a": 1}, {"a": 2}], 0),
    ([{"a": 1}, {"a": 2}], [{"a": 1}, {"a": 2}], 1),
]
COMMA_CASES = [
    ("1200", "1.200", 1),
    ("3.5", "3,5", 1),
    ("So 1.200,5 m.", "1200,50", 1),
    ("250", "0,250", 0),
    ("1,200.5", "1200.5", 1),
]


@pytest.mark.parametrize(
    ("grader", "cases", "options"),
    [
        ("json", JSON_CASES, ()),
        ("iou", [(BOX, WIDE, 0.5), (json.dumps(BOX), [BOX, WIDE], 1)], ()),
        ("numeric", COMMA_CASES, ("--decimal", "comma")),
        ("numeric", [("0", "#DIV/0!", None), ("250", "0,250", None), ("1.2", "1.200", 1)], ()),
        ("exact", [("x", "#N/A", None), ("#N/A", '["#N/A"]', 1), ("7", ["7", "8"], 1)], ()),
    ],
)
def test_a_reference_is_read_as_its_author_meant_it(run, tmp_path, grader, cases, options):
    assert marks(run, tmp_path, grader, cases, *options) == [score for *_, score in cases]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_written_scores_hold_lists_that_can_be_read_again(run, tmp_path, name):
    rows = [
        {"model": model, "prompt_id": 1, "answer": model, "reference": ["P", "x"]} for model in "PQ"
    ]
    run("grade", rows, "--grader", "exact", "--output", tmp_path / name)

    assert [one.prompt.reference for one in DataFile(tmp_path / name).records()] == [("P", "x")] * 2


def test_each_turn_can_have_an_object_for_its_reference(run):
    row = {"prompt_turns": ["1", "2"], "answer_turns": ["{}", '{"a": 1}'], "model": "P"}

    found = run("grade", [row | {"reference": [{"a": 0}, {"a": 1}]}], "--grader", "json")

    assert found["models"][0]["mean"] == 0.5


@pytest.mark.parametrize("column", ["category", "cluster"])
def test_ids_that_start_again_are_refused_with_a_cure_that_works(run, column):
    rows = [row | {column: part} for part in "xy" for row in scores(P=[1, 0], Q=[0, 0])]

    with pytest.raises(UserError, match=f"row 5 repeats the id '0' with another {column}") as error:
        run("compare", rows, "P", "Q")
    duel = run("compare", rows, "P", "Q", *str(error.value).rpartition("give ")[2][:-1].split())

    assert (duel["items"], duel["clusters"]) == (4, 2 if column == "cluster" else None)


def test_a_question_id_pairs_answers_that_have_no_prompt_id(run):
    rows = [
        {"model": model, "question_id": number, "answer": model, "reference": "P"}
        for model in "PQ"
        for number in range(3)
    ]

    assert run("compare", rows, "P", "Q", "--grader", "exact")["items"] == 3


def said(tmp_path, name, rows, *options):
    (path := tmp_path / "rows.jsonl").write_text(json_lines(rows))
    call_command(name, str(path), *options, stdout=(text := io.StringIO()), stderr=text)
    return " ".join(text.getvalue().split())


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (scores(P=[1, 0], Q=[0, 0]) * 2, ("P", "Q"), "8 scores make 4"),
        (scores(P=[1, 0], Q=[0, 0]) * 2, (), "8 scores make 4"),
        (scores(P=[1, 0, 0.5], Q=[3, 5, 1]), (), "scales: P has 0 to 1, and Q 1 to 5"),
        (scores(P=[7, 9, 3], Q=[70, 55, 90]), ("P", "Q"), "of its own (--source NAME)"),
        (scores(P=[1, 0], Q=[0, 0], R=[None, None, 1]), (), "P and R share no item"),
        (scores(P=[9, 7, 5, 9], Q=[2, 8, 0, 5]), ("P", "Q"), "bootstrap – too few items"),
        (scores(P=[1, 1] + [0] * 40, Q=[0] * 42), ("P", "Q"), "bootstrap – too few items differ"),
        (scores(P=range(1, 80, 2), Q=range(40)), ("P", "Q"), "bootstrap 0.0002"),
        (
            scores(P=range(1, 80, 2), Q=range(40)),
            ("P", "Q"),
            "all the items, but there are only 40",
        ),
        (scores(P=range(1, 80, 2), Q=range(40)), ("P", "Q"), "also takes over 50 items"),
        (scores(P=[0.5] * 9, Q=[0.5] * 9), ("P", "Q"), "cannot show how uncertain"),
        (scores(P=[2, 3], Q=[2, 3]), ("P", "Q", "--gap", "1"), "cannot tell how many items"),
    ],
)
def test_compare_says_what_its_figures_would_hide(tmp_path, rows, options, words):
    assert words in said(tmp_path, "compare", rows, *options)


def test_few_graded_items_show_a_higher_mean_only_on_a_known_scale(run, tmp_path):
    narrow = scores(P=[80 + n % 3 for n in range(20)], Q=[76] * 20)
    wide = scores(P=[90 + n % 3 for n in range(20)], Q=[20] * 20)

    def is_clear(rows, *options):
        [pair] = run("compare", rows, *options)["pairs"]
        assert run("compare", rows, "P", "Q", *options)["statement"]["is_clear"] == pair["is_clear"]
        return pair["is_clear"]

    assert [is_clear(wide), is_clear(wide, "--best", "100")] == [False, True]
    assert not is_clear(narrow, "--best", "100")
    assert "--best SCORE may settle" in said(tmp_path, "compare", wide, "P", "Q")
    assert "a small p is not enough" in said(tmp_path, "compare", narrow)
    with pytest.raises(UserError, match="--best"):
        run("compare", wide, "--best", "10")


def test_bleu_says_why_perfect_short_answers_score_0(run):
    rows = [
        {"model": model, "prompt_id": 1, "answer": answer, "reference": "New York City"}
        for model, answer in {"short": "New York City", "long": "It is New York City"}.items()
    ]

    [note] = [one for one in run("grade", rows, "--grader", "bleu")["notes"] if "chrf" in one]

    assert note.startswith("The score is 0 for short. BLEU counts runs of up to 4 words")


def test_a_weak_model_is_not_taken_for_another_scale(tmp_path):
    rows = scores(P=[9, 10, 8, 9], Q=[1, 2, 1, 4], R=[0, 0, 0, 0], S=[1, 1, 1, 1])

    assert "scales" not in said(tmp_path, "compare", rows)


def test_a_gap_in_accuracy_can_be_a_share_or_points(run):
    rows = scores(P=[1, 0, 1, 1], Q=[0, 1, 0, 1])

    points, share = (run("compare", rows, "P", "Q", "--gap", gap) for gap in ("5", "0.05"))

    assert points["items_needed"] == share["items_needed"] > 1000


def test_rouge_keeps_its_scale_when_every_score_is_0_or_1(tmp_path):
    rows = [{"answer": answer, "reference": "a"} for answer in "ab"]

    assert " 0.500 " in said(tmp_path, "grade", rows, "--grader", "rouge-l")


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
