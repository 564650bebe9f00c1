"""Aspects, rankings and workbooks, from a file to a board and back."""

import csv
import io
import json
from collections import Counter, defaultdict
from itertools import combinations

import pytest

from arena.arenas.actions import create_arena
from arena.imports.job import LoadRequest, load_now
from arena.util.errors import BadFile, UserError
from tests.formats.test_spreadsheets import workbook
from tests.support.helpers import command, json_lines, load_files, load_rows

pytestmark = pytest.mark.django_db(transaction=True)


def votes_on(aspect, winner, prompts):
    vote = {"model_a": "P", "model_b": "Q", "dimension": aspect, "winner": winner}
    return [vote | {"prompt_id": f"q{number}", "voter": "ann"} for number in prompts]


BY_ASPECT = [*votes_on("Helpfulness", "Q", range(4)), *votes_on("factuality", "P", range(4))]
RANKINGS = [{"ranking": list(order)} for order in ["PQRS", "QPRS", "SRPQ", "PRQS"] * 10]


def board(*arguments):
    return json.loads(command(*arguments, "--format=json"))


def wins(*arguments):
    return {one["model"]: one["wins"] for one in board(*arguments)["standings"]}


def saved(tmp_path, rows):
    (tmp_path / "votes.jsonl").write_text(json_lines(rows))
    return tmp_path / "votes.jsonl"


def reloaded(arena):
    copy = create_arena("copy")
    load_files(copy, {"export.csv": command("export", "votes", "--arena", arena.slug)})
    return copy


def test_each_aspect_has_its_board_across_loads_and_exports(arena):
    report = load_rows(arena, [*BY_ASPECT, *votes_on("", "P", [0])], "week1.jsonl")
    assert wins("board", "--arena", arena.slug, "--aspect=helpfulness") == {"P": 0, "Q": 4}
    load_rows(arena, votes_on("helpfulness", "Q", [7, 8]), "week2.jsonl")

    assert report["added"] == 9
    assert "people:week1 (helpfulness)" in report["summary"]
    assert "main leaderboard" in " ".join(report["notes"])
    for one in (arena, reloaded(arena)):
        shown = "board", "--arena", one.slug
        assert wins(*shown) == {"P": 1, "Q": 0}
        assert wins(*shown, "--aspect=HELPFULNESS") == {"P": 0, "Q": 6}
        assert wins(*shown, "--aspect=helpfulness", "--source=week2") == {"P": 0, "Q": 2}
        assert wins(*shown, "--aspect=factuality") == {"P": 4, "Q": 0}
    with pytest.raises(UserError, match=r"not voted on the aspect 'tone'.*factuality"):
        command("board", "--arena", arena.slug, "--aspect=tone")


def test_a_dry_run_says_where_aspects_go_as_the_load_does(arena):
    tried = load_rows(arena, BY_ASPECT, "week1.jsonl", dry_run=True)
    assert not arena.sources.filter(name__startswith="week1").exists()

    loaded = load_rows(arena, BY_ASPECT, "week1.jsonl")

    assert "people:week1 (factuality)" in tried["summary"]
    assert "off the main leaderboard: factuality, helpfulness" in " ".join(tried["notes"])
    assert (tried["summary"], tried["notes"]) == (loaded["summary"], loaded["notes"])


def test_an_aspect_can_be_shown_and_published(arena, client, tmp_path):
    load_rows(arena, [row | {"aspect": "tone"} for row in RANKINGS[:8]])
    rated = board("board", "--arena", arena.slug, "--aspect=tone")

    shown = client.get(f"/api/v1/arenas/{arena.slug}/leaderboard?aspect=tone").json()
    command("publish", "--arena", arena.slug, "--aspect=tone", "--output", tmp_path / "a.zip")

    assert shown["standings"] == rated["standings"]
    assert arena.publications.get().report["results"]["board"]["standings"] == rated["standings"]
    assert "Verified" in command("verify", tmp_path / "a.zip")


def test_a_file_whose_question_ids_were_not_read_before_adds_nothing(arena):
    vote = {"model_a": "P", "model_b": "Q", "winner": "P"}
    rows = [vote | {"question_id": number, "voter": f"rater {number}"} for number in range(30)]
    load_rows(arena, rows, leave_out=["question_id"])

    assert load_rows(arena, rows)["added"] == 0


def test_equal_votes_on_two_aspects_both_count_and_load_once(arena):
    rows = [*votes_on("tone", "P", range(3)), *votes_on("facts", "P", range(3))]

    assert [load_rows(arena, rows)["added"] for _ in range(2)] == [6, 0]


def test_a_judges_aspects_stay_off_peoples_boards(arena):
    load_rows(arena, [row | {"judge_model": "oak"} for row in BY_ASPECT])
    load_rows(arena, votes_on("factuality", "Q", [9]), "people.jsonl")

    shown = "board", "--arena", arena.slug, "--aspect=factuality"
    assert wins(*shown) == {"P": 0, "Q": 1}
    assert wins(*shown, "--source=judge:oak") == {"P": 4, "Q": 0}


def test_scores_on_two_aspects_are_no_samples_of_one(arena):
    rows = [{"model": "P", "prompt_id": "q", "criterion": one, "score": 1} for one in "ab"]

    assert load_rows(arena, rows)["source"] == "grader:scores (a), grader:scores (b)"


def test_a_column_of_free_text_makes_no_heap_of_boards(arena):
    rows = [vote for number in range(60) for vote in votes_on(f"rule {number}", "P", [0])]

    with pytest.raises(BadFile, match="more than 50 aspects"):
        load_rows(arena, rows)


def test_rate_takes_one_aspect(tmp_path):
    file = saved(tmp_path, BY_ASPECT)

    assert wins("rate", file, "--aspect=Helpfulness") == {"P": 0, "Q": 4}
    with pytest.raises(UserError, match=r"(?s)--aspect helpfulness.*--aspect factuality"):
        command("rate", file)
    with pytest.raises(UserError, match="no vote is on the aspect 'tone'"):
        command("rate", file, "--aspect=tone")


@pytest.mark.parametrize(
    ("rows", "counted", "warning"),
    [
        (
            [*BY_ASPECT, *votes_on("Overall", "P", [0])],
            1,
            "8 votes are left out: on another aspect",
        ),
        (votes_on("tone", "P", [0, 1]), 2, "These votes are on one aspect: tone."),
    ],
)
def test_rate_says_which_votes_it_took(tmp_path, rows, counted, warning):
    rated = board("rate", saved(tmp_path, rows))

    assert rated["votes"] == counted
    assert warning in " ".join(rated["warnings"])


def test_rankings_stay_together_in_an_arena_its_export_and_rate(arena, tmp_path):
    assert [load_rows(arena, RANKINGS)["added"] for _ in range(2)] == [240, 0]
    exported = tmp_path / "export.csv"
    exported.write_text(command("export", "votes", "--arena", arena.slug))
    apart = [row | {"ranking_id": ""} for row in csv.DictReader(exported.read_text().splitlines())]

    def widths(*arguments):
        return [one["upper"] - one["lower"] for one in board(*arguments)["standings"]]

    rated = widths("rate", saved(tmp_path, RANKINGS))
    assert widths("rate", exported) == pytest.approx(rated)
    for one in (arena, reloaded(arena)):
        assert widths("board", "--arena", one.slug, "--cluster=vote") == pytest.approx(rated)
    assert sum(rated) > 1.15 * sum(widths("rate", saved(tmp_path, apart)))


def test_preferences_show_no_sides_advantage(arena):
    models = {"chosen_model": "P", "rejected_model": "Q"}
    rows = [{"prompt": f"{n}?", "chosen": "So.", "rejected": "No.", **models} for n in range(20)]

    assert load_rows(arena, rows)["summary"].startswith("20 votes added, with 40 answers")
    shown = board("board", "--arena", arena.slug, "--style")
    assert (shown["votes"], shown["method"]["side"]) == (20, None)


def test_mtrags_rankings_give_its_win_rates(data, tmp_path):
    groups = defaultdict(dict)
    with (data / "rich/rankings/mtrag/ratings.csv").open() as file:
        for row in csv.DictReader(file):
            groups[row["task_id"], row["voter"]][row["model_id"]] = float(row["win-rate"])
    strict = {key: rates for key, rates in groups.items() if set(rates.values()) == {0, 50, 100}}
    rows = [
        {"task_id": task, "voter": voter, "ranking": sorted(rates, key=rates.get, reverse=True)}
        for (task, voter), rates in strict.items()
    ]

    rated = board("rate", saved(tmp_path, rows))

    assert (rated["votes"], rated["method"]["clusters"]) == (41 * 3, ["prompt", "voter"])
    for one in rated["standings"]:
        assert one["wins"] == sum(rates[one["model"]] for rates in strict.values()) / 50


def test_qa_feedbacks_rankings_give_back_its_verdicts(data, arena):
    questions = json.loads((data / "rich/rankings/qa-feedback/dev_feedback.json").read_text())
    models = [f"prediction {number}" for number in range(1, 5)]
    rows, verdicts = [], {}
    for one in questions:
        won = Counter(dict.fromkeys(models, 0))
        for pair, verdict in zip(combinations(models, 2), one["preference"], strict=True):
            verdicts[one["question"], *pair] = verdict and pair[verdict - 1]
            won.update(pair[verdict - 1 : verdict] if verdict else ())
        counts = sorted(set(won.values()), reverse=True)
        ranking = [[model for model in models if won[model] == count] for count in counts]
        answers = {model: one[model] for model in models}
        rows.append({"prompt": one["question"], "ranking": ranking, **answers})

    assert load_rows(arena, rows)["summary"].startswith("114 votes added, with 76 answers")
    differing = set()
    for vote in csv.DictReader(io.StringIO(command("export", "votes", "--arena", arena.slug))):
        pair = sorted([vote["model_a"], vote["model_b"]])
        if verdicts[vote["prompt"], *pair] != vote.get(vote["winner"], 0):
            differing.add(vote["prompt"])
    assert len(differing) == 2  # no ranking fits these


def test_a_workbook_that_was_read_without_its_formats_asks_before_it_adds(arena, tmp_path):
    load_rows(arena, [{"model": "P", "prompt": "Share?", "answer": "0.25"}])
    arena.loads.update(is_text_only=True)  # as the release left it
    file = tmp_path / "answers.xlsx"
    file.write_bytes(workbook(["model", "prompt", "answer"], ["P", "Share?", (0.25, "0%")]))

    with pytest.raises(UserError, match=r"(?s)25%.*--replace"):
        load_now(arena, LoadRequest([(str(file), file.name)]))


def test_votes_of_a_workbook_that_was_read_without_its_formats_count_once(arena, tmp_path):
    header = ["prompt", "model_a", "model_b", "answer_a", "answer_b", "winner"]
    rows = [[f"{n}?", "P", "Q", n / 100, "No.", "PQ"[n % 3 == 0]] for n in range(1, 30)]
    load_rows(arena, [dict(zip(header, row, strict=True)) for row in rows])
    arena.loads.update(is_text_only=True)
    file = tmp_path / "votes.xlsx"
    file.write_bytes(workbook(header, *([*row[:3], (row[3], "0%"), *row[4:]] for row in rows)))

    [report] = load_now(arena, LoadRequest([(str(file), file.name)]))

    assert (report["added"], report["existing"]) == (0, 29)


def test_a_named_judge_that_is_not_the_files_voter_gets_a_note(arena):
    rows = [{"model_a": "P", "model_b": "Q", "winner": "a", "voter": "run one"}] * 2

    report = load_rows(arena, rows, judged_by=["owl"])

    assert report["notes"] == ["Votes by anyone but the named judges count as people's."]
