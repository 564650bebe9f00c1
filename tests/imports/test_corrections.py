import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from arena.accounts.actions import issue_token
from arena.arenas.actions import create_arena
from arena.arenas.exclusions import excluded_in
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.models.scores import Score
from arena.arenas.models.votes import Vote
from arena.arenas.queries import answers_of
from arena.imports.models import Correction, SetAside
from arena.jobs.models import Job
from arena.messages.answers import final_texts
from arena.moderation.exclusions import reverse_decision
from arena.site import tasks
from arena.util.errors import BadFile, Conflict, NotFound, UserError
from tests.support.helpers import (
    ApiVoter,
    command,
    fresh_board,
    grade,
    json_lines,
    load_files,
    load_rows,
    publish,
)
from tests.support.studies import new_study

SUM = "What is 7 times 8?"


def answer(text, model="small", **more):
    return {"model": model, "prompt": SUM, "answer": text, **more}


def score(value, model="small", **more):
    return {"model": model, "prompt": SUM, "score": value, **more}


WRONG = [answer("54", reference="56"), answer("56", "large", reference="56")]
FIXED = [answer("56", reference="56"), WRONG[1]]
VOTE = {"model_a": "small", "model_b": "large", "winner": "model_b", "prompt": SUM}


def served(arena, model="small"):
    answers = answers_of(arena).filter(contestant__name=model).order_by("sample")
    return {one.sample: final_texts(one.messages)[0] for one in answers}


def scores(model="small"):
    found = Score.objects.visible().filter(contestant__name=model)
    return sorted(found.values_list("source__name", "sample", "value"))


def contents():
    tables = Prompt, Answer, Vote, Score, Correction, SetAside
    return [list(table.objects.order_by("pk").values()) for table in tables]


def last_load():
    return Job.objects.filter(kind="load").latest("pk")


def undo(*arguments):
    return command("undo", *arguments, "--arena=test")


def question_on(arena, rows, **options):
    """The load must leave no trace."""
    before = contents()
    with pytest.raises(UserError, match="What should happen"):
        load_rows(arena, rows, "fixed.jsonl", **options)
    assert contents() == before
    [question] = last_load().result["questions"]
    return question["question"], [choice["flags"] for choice in question["choices"]]


def vote_on_site(arena):
    voter = ApiVoter(arena)
    voter.vote(voter.battle())


@pytest.mark.parametrize("dry_run", [False, True])
def test_an_answer_that_differs_from_an_earlier_loads_is_a_question(arena, dry_run):
    load_rows(arena, WRONG)
    vote_on_site(arena)

    sentence, flags = question_on(arena, FIXED, dry_run=dry_run)

    assert "1 answer differs" in sentence
    assert "row 1 of fixed.jsonl (small), which has '56' in place of '54'" in sentence
    assert "1 vote on" in sentence
    assert flags == ["--replace", "--replace --leave-out-votes", "--samples"]


def test_long_texts_are_quoted_where_they_part(arena):
    load_rows(arena, [answer("So. " * 500 + "It is 54.")])

    assert (
        "It is 56.' in place of '…" in question_on(arena, [answer("So. " * 500 + "It is 56.")])[0]
    )


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([answer("a"), answer("b")], [], {0: "a", 1: "b"}),
        ([answer("a")], [answer("b", sample=3)], {0: "a", 3: "b"}),
        ([answer("a")], [answer("b"), answer("a")], {0: "a", 1: "b"}),
        ([answer("a")], [VOTE | {"answer_a": "b", "answer_b": "c"}], {0: "a", 1: "b"}),
        ([answer("")], [answer("a")], {0: "a"}),
        ([answer("a"), answer("")], [answer("a"), answer("b")], {0: "a", 1: "b"}),
    ],
)
def test_what_is_no_question(arena, first, second, expected):
    for rows in filter(None, (first, second)):
        load_rows(arena, rows)

    assert served(arena) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a", [answer("x")], {0: "x"}),
        ("a", [answer("")], {0: ""}),
        ("a", [answer("x"), answer("y")], {0: "x", 1: "y"}),
        ("abc", [answer("x")], {0: "x"}),
        ("abc", [answer("a"), answer("x"), answer("c")], {0: "a", 1: "x", 2: "c"}),
        ("abc", [answer("x", sample=1)], {0: "a", 1: "x", 2: "c"}),
        ("ab", [answer("b", sample=0)], {0: "b", 1: "b"}),
        ("ab", [answer("b", sample=0), answer("b", sample=1)], {0: "b", 1: "b"}),
        ("ab", [answer("b", sample=0), answer("a", sample=1)], {0: "b", 1: "a"}),
        ("a", [answer("x", sample=0), answer("y", sample=1)], {0: "x", 1: "y"}),
    ],
)
def test_replacing_samples_and_undoing_it(arena, old, new, expected):
    load_rows(arena, map(answer, old))
    before = contents()
    question_on(arena, new)

    load_rows(arena, new, replace=True)
    assert served(arena) == expected
    assert load_rows(arena, new)["added"] == 0

    undo()
    undo()
    assert contents() == before


def test_samples_keeps_both(arena):
    load_rows(arena, WRONG)
    load_rows(arena, FIXED, samples=True)

    assert served(arena) == {0: "54", 1: "56"}
    assert load_rows(arena, FIXED)["added"] == 0


def test_an_answer_that_was_generated_here_is_replaced_like_any(arena):
    load_rows(arena, WRONG)
    Answer.objects.update(load=None)
    question_on(arena, FIXED)

    load_rows(arena, FIXED, replace=True)
    assert served(arena) == {0: "56"}
    undo()
    assert served(arena) == {0: "54"}


def test_a_crash_while_replacing_changes_nothing(arena, monkeypatch):
    load_rows(arena, [one | {"score": 0} for one in WRONG])
    before, seen = contents(), []
    monkeypatch.setattr("arena.imports.job.contents_changed", lambda _: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        load_rows(arena, FIXED, replace=True, watcher=lambda *_: seen.append(served(arena)))

    assert contents() == before
    assert all(answers == {0: "54"} for answers in seen)


def test_a_corrected_reference_is_replaced_on_request_and_graded_again(arena):
    load_rows(arena, [one | {"reference": "54"} for one in WRONG])
    grade(arena, "numeric")
    sentence, flags = question_on(arena, WRONG, samples=True)
    assert "1 reference differs" in sentence
    assert flags == ["--replace"]

    load_rows(arena, WRONG, replace=True)
    assert (Prompt.objects.get().reference, scores()) == (["56"], [("numeric", 0, 0)])

    assert "Restored 1 prompt." in undo()
    assert (Prompt.objects.get().reference, scores()) == (["54"], [("numeric", 0, 1)])


def test_a_lone_answers_grade_follows_it_out_and_back(arena):
    load_rows(arena, WRONG[:1])
    grade(arena, "numeric")

    load_rows(arena, FIXED[:1], replace=True)
    assert scores() == [("numeric", 0, 1)]
    undo()
    assert scores() == [("numeric", 0, 0)]


def test_a_log_is_still_known_once_its_answers_are_replaced(arena):
    votes = [VOTE, VOTE | {"answer_a": "54", "answer_b": "56"}]
    load_rows(arena, WRONG)
    load_rows(arena, votes, "votes.jsonl")
    load_rows(arena, FIXED, replace=True)

    assert load_rows(arena, votes, "votes.jsonl")["added"] == 0


def test_answers_can_be_samples_while_the_reference_is_replaced(arena):
    load_rows(arena, [answer("54", reference="54")])
    assert "--replace --samples" in question_on(arena, FIXED)[1]

    load_rows(arena, FIXED, replace=True, samples=True)

    assert (Prompt.objects.get().reference, served(arena)) == (["56"], {0: "54", 1: "56"})


@pytest.mark.parametrize("stored", [None, "A", "B", "C"])
def test_two_references_in_one_load_are_an_error_that_names_both_rows(arena, stored):
    if stored:
        load_rows(arena, [{"prompt": SUM, "reference": stored}])

    with pytest.raises(BadFile, match=r"row 2.*'B', but row 1 .* 'A'.*prompt_id of its own"):
        load_rows(arena, [answer("A", reference="A"), answer("B", reference="B")], replace=True)


def test_the_reference_of_the_first_turn_alone_is_no_difference(arena):
    turns = {"prompt_id": 1, "prompt_turns": [SUM, "And 9?"], "reference_turns": ["56", "63"]}
    load_rows(arena, [turns])
    load_rows(arena, [answer("56", prompt_id=1, reference="56 ")])

    assert Prompt.objects.get().reference == ["56", "63"]


@pytest.mark.parametrize("field", ["category", "cluster"])
def test_another_label_is_reported_or_replaced(arena, field):
    load_rows(arena, [answer("56", **{field: "sums"})])
    rows = [answer("56", **{field: "maths"}), answer("56", "large", **{field: "law"})]

    notes = " ".join(load_rows(arena, rows)["notes"])
    assert f"another {field}, kept unless replaced (--replace): row 1" in notes
    assert f"An earlier row gave this prompt another {field}, which stands: row 2" in notes
    assert getattr(Prompt.objects.get(), field) == "sums"
    load_rows(arena, rows, replace=True)
    assert getattr(Prompt.objects.get(), field) == "maths"
    undo()
    assert getattr(Prompt.objects.get(), field) == "sums"


def test_a_prompts_text_is_corrected_under_its_id(arena):
    load_rows(arena, [answer("56", prompt_id=1, prompt="What is 7 tims 8?")])
    before, fixed = contents(), [{"prompt_id": 1, "prompt": SUM}]
    assert question_on(arena, fixed)[1] == ["--replace", "--prompt-set fixed"]

    load_rows(arena, fixed, replace=True)
    correction = last_load()
    load_rows(arena, [answer("56", "large")], "large.jsonl")
    assert (Prompt.objects.get().question, served(arena)) == (SUM, {0: "56"})

    with pytest.raises(Conflict, match=r"large\.jsonl answers the prompts as it corrected them"):
        undo(correction.pk)
    undo()
    undo()
    assert contents() == before


def test_a_score_that_differs_is_replaced_on_request(arena):
    load_rows(arena, [score(0), score(1, "large")])
    before, fixed = contents(), [score(0.5), score(1, "large")]
    sentence, flags = question_on(arena, fixed)
    assert "'0.5' in place of '0'" in sentence
    assert flags == ["--replace", "--source fixed"]

    load_rows(arena, fixed, replace=True)
    assert scores() == [("scores", 0, 0.5)]
    assert "Removed 1 score. Restored 1 score." in undo()
    assert contents() == before


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.jsonl": FIXED}, []),
        ({"a.jsonl": [answer("56", score=1)]}, [("scores", 0, 1)]),
        ({"a.jsonl": FIXED, "b.jsonl": [score(0)]}, [("scores", 0, 0)]),
    ],
)
def test_the_old_answers_scores_do_not_pass_to_the_new_one(arena, files, expected):
    load_rows(arena, [one | {"score": 0} for one in WRONG])
    before = contents()

    load_files(arena, {name: json_lines(rows) for name, rows in files.items()}, replace=True)
    assert (scores(), scores("large")) == (expected, [("scores", 0, 0)])

    undo()
    assert contents() == before


def test_votes_stay_on_record_and_can_be_left_out(arena, owner_client):
    load_rows(arena, WRONG)
    load_rows(arena, [VOTE, VOTE | {"answer_a": "54", "answer_b": "56"}], "votes.jsonl")
    vote_on_site(arena)
    late_voter, before = ApiVoter(arena), contents()
    left_open = late_voter.battle()

    load_rows(arena, FIXED, replace=True, dry_run=True)
    assert (last_load().result["corrections"]["votes"], contents()) == (3, before)
    load_rows(arena, FIXED, replace=True)
    page = f"/a/test/manage/loads/{last_load().pk}/"
    assert fresh_board(arena).votes == 3

    shown = owner_client.post(f"{page}replaced-votes/", {"leave_out": ""}, follow=True)
    assert "3 votes on the old answers are kept on record, and left out" in shown.text
    assert late_voter.vote(left_open).status_code == 200
    vote_on_site(arena)
    assert fresh_board(arena).votes == 1
    assert (
        command("export", "votes", "--arena=test", "--format=jsonl").count('"excluded": true') == 4
    )

    owner_client.post(f"{page}replaced-votes/", {"count": ""})
    assert fresh_board(arena).votes == 5


def test_votes_left_out_with_the_load_come_back_with_its_undo(arena):
    load_rows(arena, WRONG)
    load_rows(arena, [VOTE], "votes.jsonl")
    before = contents()

    load_rows(arena, FIXED, replace=True, leave_out_votes=True)
    assert fresh_board(arena).votes == 0
    undo()

    assert (fresh_board(arena).votes, contents()) == (1, before)


def test_leaving_out_is_a_decision_like_any(arena, owner_client):
    load_rows(arena, WRONG)
    vote_on_site(arena)
    load_rows(arena, FIXED, replace=True, leave_out_votes=True)
    vote_on_site(arena)

    report = owner_client.get(f"/published/{publish(arena).key}/")
    assert "The answer was replaced" in report.text
    assert "Excluded 1 answer" in owner_client.get("/a/test/manage/voters/").text
    reverse_decision(arena, arena.decisions.get().pk, None)
    assert excluded_in(arena).answers == {}


def test_a_later_log_that_quotes_the_old_answer_does_not_bring_it_back(arena):
    load_rows(arena, WRONG)
    load_rows(arena, FIXED, replace=True, leave_out_votes=True)
    correction = last_load()

    load_rows(arena, [VOTE | {"answer_a": text, "answer_b": "56"} for text in ("54", "56")])
    assert (served(arena), fresh_board(arena).votes) == ({0: "56"}, 1)

    undo(correction.pk)
    assert (served(arena), fresh_board(arena).votes) == ({0: "54"}, 2)


def test_an_open_study_keeps_its_answers(arena):
    load_rows(arena, WRONG)
    new_study(arena)

    with pytest.raises(Conflict, match="The study “Pilot” shows answers"):
        load_rows(arena, FIXED, replace=True, dry_run=True)


@pytest.mark.parametrize("table", ["votes", "battles"])
@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize("is_replaced", [False, True])
def test_withdrawn_answers_stay_withdrawn_elsewhere(arena, tmp_path, table, format, is_replaced):
    load_rows(arena, WRONG)
    vote_on_site(arena)
    if is_replaced:
        load_rows(arena, FIXED, replace=True)
    else:
        undo()
    other = create_arena("other")

    for name in (table, "answers") if is_replaced else (table,):
        path = tmp_path / f"{name}.{format}"
        command("export", name, "--arena=test", "--output", path)
        command("load", path, "--arena=other")

    assert served(other) == ({0: "56"} if is_replaced else {})
    assert (other.votes.get().answer_a is not None, fresh_board(other).votes) == (True, 1)


def test_one_file_of_a_load_is_undone(arena):
    load_rows(arena, WRONG)
    files = {"small.jsonl": [answer("56")], "large.jsonl": [answer("57", "large")]}
    load_files(arena, {name: json_lines(rows) for name, rows in files.items()}, replace=True)
    load = last_load()

    assert undo("--file=large.jsonl") == "large.jsonl: Removed 1 answer. Restored 1 answer.\n"
    assert (served(arena), served(arena, "large")) == ({0: "56"}, {0: "56"})
    with pytest.raises(NotFound, match=r"no file 'large\.jsonl' to undo\. It has small\.jsonl"):
        undo(load.pk, "--file=large.jsonl")
    undo()
    assert (served(arena), "undone_by" in last_load().result) == ({0: "54"}, True)


def test_a_file_cannot_be_undone_from_under_another_of_its_load(arena):
    load_files(arena, {"answers.jsonl": json_lines(WRONG), "marks.jsonl": json_lines([score(0)])})

    with pytest.raises(Conflict, match=r"marks\.jsonl has scores for its answers\. Undo that file"):
        undo("--file=answers.jsonl")


@pytest.mark.parametrize("rows", [[answer("56")], [{"prompt": SUM, "reference": "57"}]])
def test_a_load_cannot_be_undone_from_under_its_correction(arena, rows):
    load_rows(arena, WRONG)
    first = last_load()
    load_rows(arena, rows, "fixed.jsonl", replace=True)

    with pytest.raises(Conflict, match=r"fixed\.jsonl corrects some of its rows\. Undo its load"):
        undo(first.pk)


def test_the_api_asks_replaces_and_undoes_a_file(arena, owner, owner_client):
    load_rows(arena, WRONG)
    grade(arena, "numeric")
    client = Client(headers={"Authorization": f"Bearer {issue_token(arena, owner, 'test')}"})

    def post(path, **data):
        job = client.post(f"/api/v1/arenas/test/{path}", data).json()["id"]
        while queued := Job.objects.filter(state="queued").first():
            tasks.run_job(queued.pk)
        return client.get(f"/api/v1/arenas/test/jobs/{job}").json()

    def files():
        texts = {"fixed.jsonl": FIXED, "more.jsonl": [answer("7", "tiny")]}
        return [SimpleUploadedFile(name, json_lines(rows).encode()) for name, rows in texts.items()]

    [question] = post("loads", files=files())["result"]["questions"]
    job = post("loads", files=files(), **question["choices"][0]["options"])["id"]
    assert (served(arena), scores()) == ({0: "56"}, [("numeric", 0, 1)])

    post(f"jobs/{job}/undo?file=fixed.jsonl")
    assert (served(arena), scores()) == ({0: "54"}, [("numeric", 0, 0)])
    assert served(arena, "tiny") == {0: "7"}
    assert owner_client.get(f"/a/test/manage/loads/{job}/").text.count('value="more.jsonl"') == 1


def test_the_command_claims_nothing_while_it_asks(arena, tmp_path):
    load_rows(arena, WRONG)
    vote_on_site(arena)
    (path := tmp_path / "fixed.jsonl").write_text(json_lines(FIXED))
    output = io.StringIO()

    with pytest.raises(UserError, match=r"(?s)Keep both, as samples.*--samples"):
        call_command("load", path, "--arena=test", stdout=output)

    assert output.getvalue() == ""
    assert command("load", path, "--arena=test", "--replace", "--dry-run").endswith(
        "replaces 1 answer.\n1 vote on an old answer is kept on record, and still counted.\n"
    )
