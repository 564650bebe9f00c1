"""Which rows are one item, and what each model keeps of its own."""

import json
from collections import defaultdict
from dataclasses import replace
from itertools import permutations

import pytest

from arena.arenas.models.prompts import Answer, Ending, Prompt
from arena.arenas.models.scores import Score
from arena.arenas.models.votes import Vote
from arena.formats.reader import DataFile
from arena.formats.records import AnswerRecord, PromptFields, PromptMatch
from arena.formats.same_item import ItemKeys
from arena.imports import job as loads
from arena.imports.writers import known_prompts, matches, prompts
from arena.jobs.models import Job
from arena.messages.answers import answer_of
from arena.messages.chats import split_chat
from arena.messages.items import item_of
from arena.messages.parts import (
    Citation,
    DocumentPart,
    Message,
    TextPart,
    ToolCall,
    ToolResult,
    parts_of,
)
from arena.messages.serialize import to_json
from arena.util.errors import BadFile, UserError
from tests.support.helpers import command, json_lines, load_files, load_rows

QUESTION = "How long do I have?"


@pytest.fixture(autouse=True)
def _small_memory(monkeypatch):
    monkeypatch.setattr(loads, "BATCH_SIZE", 2)
    monkeypatch.setattr(known_prompts, "MOST_REMEMBERED", 0)


def row(name, **more):
    """In "P/brief/Alpha", P is the model, brief its system prompt, and Alpha its document."""
    model, system, context = [*name.split("/"), "", ""][:3]
    cells = {"model": model, "system": system, "context": context, "answer": f"From {name}."}
    return {"prompt": QUESTION, **cells, **more}


def rows(names, **more):
    return [row(name, **more) for name in names.split()]


def given(answer):
    request = answer.trace.turns[0].request
    system = "".join(message.text for message in request if message.role == "system")
    documents = "".join(part.text for part in parts_of(request, DocumentPart))
    return f"{answer.contestant.name}/{system}/{documents}".rstrip("/")


def items():
    """What each answer shows that it was given, with those to one prompt together."""
    found = defaultdict(list)
    for answer in Answer.objects.select_related("prompt", "contestant"):
        found[answer.prompt_id].append(given(answer))
    assert len(found) == Prompt.objects.count()
    return sorted(" ".join(sorted(names)) for names in found.values())


def says(report, note):
    return any(one.startswith(note) for one in report["notes"])


def load_records(arena, monkeypatch, *records):
    """Load records as a layout would give them."""

    def read(file, listener):
        for one, record in zip(file.table.rows(file._reading(listener)), records, strict=True):
            yield one, [replace(record, row=one.number)]

    with monkeypatch.context() as patch:
        patch.setattr(DataFile, "read", read)
        return load_rows(arena, rows("P") * len(records))


def chat(*texts):
    return tuple(Message(("user", "assistant")[at % 2], text) for at, text in enumerate(texts))


def logged(model, *texts, match=PromptMatch.BOTH):
    item, answer = split_chat(chat(*texts))
    return AnswerRecord(0, PromptFields("", "1", item, match=match), model, answer)


def shown(model):
    trace = Answer.objects.get(contestant__name=model).trace
    return [message.text for message in trace.messages]


CASES = [
    ["P/brief Q/kind"],
    ["P/brief Q"],
    ["P//Alpha Q//Beta R/kind"],
    ["P/brief P/brief Q/kind"],
    ["P/s/Alpha Q/s/Alpha", "P/s/Beta Q/s/Beta"],
    ["P//Alpha", "P//Beta", "Q//Gamma"],
    ["P", "P/brief", "Q/kind"],
    ["P/brief/Alpha Q/kind/Alpha", "P/brief/Beta Q/kind/Beta"],
]


@pytest.mark.parametrize("expected", CASES, ids=" | ".join)
def test_rows_without_an_id_meet_only_if_each_model_has_one_context(arena, expected):
    names = " ".join(expected).split()
    for order in (names, names[::-1]):
        files = {
            f"{model}.jsonl": json_lines(row(name) for name in order if name[0] == model)
            for model in dict.fromkeys(name[0] for name in order)
        }
        for load in (files, {"all.jsonl": json_lines(map(row, order))}):
            load_files(arena, load)

            assert items() == expected
            assert {report["added"] for report in load_files(arena, load)} == {0}
            assert items() == expected
            Answer.objects.all().delete()
            Prompt.objects.all().delete()


@pytest.mark.parametrize("expected", CASES, ids=" | ".join)
def test_files_without_an_arena_follow_the_same_rule_in_any_order(tmp_path, expected):
    path = tmp_path / "answers.jsonl"
    for order in permutations(" ".join(expected).split()):
        path.write_text(json_lines(map(row, order)))
        file = DataFile(path)
        keys, found = ItemKeys([file]), defaultdict(list)

        for name, record in zip(order, file.records(), strict=True):
            found[keys.key(record.prompt)].append(name)

        assert sorted(" ".join(sorted(names)) for names in found.values()) == expected


@pytest.mark.parametrize("order", ["P/brief Q/kind", "P Q/kind", "P/brief Q"])
def test_a_model_that_is_loaded_later_meets_the_first_and_the_load_says_so(arena, order):
    first, second = (load_rows(arena, rows(name)) for name in order.split())

    assert items() == [order]
    assert first["notes"] == []
    assert says(second, matches.OWN_CONTEXT_NOTE)


def test_a_later_model_meets_neither_of_two_stored_items(arena):
    load_rows(arena, rows("P//Alpha P//Beta"))

    load_rows(arena, rows("Q//Gamma R//Beta S"))

    assert items() == ["P//Alpha", "P//Beta R//Beta", "Q//Gamma", "S"]


@pytest.mark.parametrize("later", ["P//Gamma", "Q//Gamma", "P//Beta"])
def test_a_models_later_document_is_another_item_and_moves_no_answer(arena, later):
    load_rows(arena, rows("P//Alpha Q//Beta"))

    report = load_rows(arena, rows(later))

    assert says(report, prompts.ALREADY_MET_NOTE)
    assert load_rows(arena, rows(f"P//Alpha Q//Beta {later}"))["added"] == 0
    assert items() == ["P//Alpha Q//Beta", later]


def test_a_private_prompt_meets_no_open_one(arena):
    load_rows(arena, [*rows("P/brief Q/kind", private_prompt=True), *rows("P/long R/terse")])

    load_rows(arena, [row("S/late", private_prompt=True)])

    assert items() == ["P/brief Q/kind S/late", "P/long R/terse"]


def test_plain_rows_and_rows_with_ids_are_read_only_once(arena, monkeypatch):
    monkeypatch.setattr(loads, "records_ahead", None)

    load_rows(arena, rows("P/brief Q/kind", prompt_id="1"))
    load_rows(arena, rows("P Q", prompt="Why?"))

    assert items() == ["P Q", "P/brief Q/kind"]


def test_a_file_of_prompts_keeps_each_document_whichever_are_answered(arena):
    asked = [{"prompt": QUESTION, "context": name} for name in ("Alpha", "Beta")]
    files = {"prompts.jsonl": json_lines(asked), "answers.jsonl": json_lines(rows("P//Beta"))}

    load_files(arena, files)
    load_rows(arena, [{"prompt": QUESTION, "context": "Gamma"}])

    assert Prompt.objects.count() == 3
    assert Answer.objects.get().opening == ()


def test_two_batches_with_their_own_system_prompts_meet(arena):
    files = {}
    for model, system in (("P", "brief"), ("Q", "kind")):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": QUESTION}]
        body = {"model": model, "choices": [{"message": {"role": "assistant", "content": "So."}}]}
        files[f"{model}-in.jsonl"] = json.dumps(
            {"custom_id": model, "body": {"messages": messages}}
        )
        files[f"{model}-out.jsonl"] = json.dumps({"custom_id": model, "response": {"body": body}})

    load_files(arena, files)

    assert {report["added"] for report in load_files(arena, files)} == {0}
    assert items() == ["P/brief Q/kind"]


def test_a_load_says_how_to_make_two_logs_of_one_model_meet(arena):
    files = {f"{system}.jsonl": json_lines(rows(f"P/{system}")) for system in ("brief", "kind")}

    load_files(arena, files, dry_run=True)
    load_files(arena, files, columns={"model": "", "system": "system"})

    [hint], after = (job.result["coverage"]["hints"] for job in Job.objects.order_by("pk"))
    assert "(--map model=)" in hint
    assert after == []
    assert items() == ["brief/brief kind/kind"]


def test_a_load_says_how_to_make_conversations_that_part_meet(arena):
    def log(model, *texts):
        return {"model": model, "messages": to_json(chat(*texts))}

    alike = [log(model, question, "So.") for model in "PQ" for question in ("Why?", "How?")]
    load_rows(
        arena, [*alike, log("P", "Hi", "Yes?", "Go", "OK"), log("Q", "Hi", "Eh?", "No", "OK")]
    )

    coverage = Job.objects.get().result["coverage"]
    assert coverage["models"][0]["missing"] == ["Hi"]
    assert coverage["hints"][0].endswith("give them the same prompt_id.")


def test_an_id_is_the_item_whatever_the_context_but_not_whatever_the_question(arena):
    report = load_rows(arena, rows("P//Alpha P//Beta Q/kind R", prompt_id="1"))

    assert items() == ["P//Alpha P//Beta Q/kind R"]
    assert f"{matches.OWN_CONTEXT_NOTE}: rows 2, 3, 4." in report["notes"]
    with pytest.raises(UserError, match="prompt text differs"):
        load_rows(arena, rows("S/brief", prompt_id="1", prompt="Why?"))
    with pytest.raises(BadFile, match="already belongs to a different text"):
        load_rows(arena, rows("P", prompt_id="2") + rows("Q", prompt_id="2", prompt="Why?"))


def test_a_row_with_an_id_and_no_question_adds_its_context_to_the_prompts(arena):
    load_rows(arena, [{"prompt_id": "1", "prompt": QUESTION, "context": "Alpha"}])
    answers = rows("P/brief Q", prompt_id="1", prompt="")

    load_rows(arena, answers)

    assert load_rows(arena, answers)["added"] == 0
    assert items() == ["P/brief/Alpha Q//Alpha"]


def test_a_citation_by_id_alone_keeps_its_document(arena, monkeypatch):
    load_rows(arena, [{"prompt_id": "1", "prompt": QUESTION, "context": "Alpha"}])
    found = Message("tool", [ToolResult("", "1"), DocumentPart("Beta")])
    cited = Message("assistant", [TextPart("So.", (Citation(3, document=0),))])
    answer = Message("assistant", [ToolCall("search", id="1")]), found, cited

    load_records(arena, monkeypatch, AnswerRecord(0, PromptFields("", "1", ()), "P", answer))

    assert Answer.objects.get().messages[-1].parts[0].citations == (Citation(3, document=1),)


def test_a_file_of_prompts_is_told_that_a_stored_id_keeps_its_context(arena):
    first, second = (
        load_rows(arena, [{"prompt_id": "1", "prompt": QUESTION, "system": system}])
        for system in ("brief", "kind")
    )

    assert (first["notes"], second["notes"]) == ([], [f"{matches.PROMPT_STANDS_NOTE}: row 1."])
    assert Prompt.objects.get().messages[0].text == "brief"


def test_logged_conversations_need_only_open_alike(arena, monkeypatch):
    texts = {
        "P": ["Hi", "Yes?"],
        "Q": ["Hi", "Well?", "Help", "No"],
        "R": ["Hi", "Eh?", "Go", "OK"],
    }

    report = load_records(arena, monkeypatch, *(logged(one, *texts[one]) for one in texts))

    assert {model: shown(model) for model in texts} == texts
    assert (Prompt.objects.count(), report["notes"]) == (1, [])
    with pytest.raises(BadFile, match="already belongs to a different text"):
        load_records(arena, monkeypatch, logged("S", "Bye", "Oh", "Help", "No"))


def test_conversations_that_go_their_own_way_show_what_each_was_asked(arena, monkeypatch):
    match = PromptMatch.CONVERSATION
    scripted = PromptFields("", "1", item_of(["Hi", "Stay"]), match=match)
    records = (
        logged("P", "Hi", "Yes?", "Go", "OK", match=match),
        logged("Q", "Hello", "Well?", match=match),
        AnswerRecord(0, scripted, "R", answer_of(["Eh?", "No"])),
    )

    report = load_records(arena, monkeypatch, *records)

    assert (shown("Q"), shown("R")) == (["Hello", "Well?"], ["Hi", "Eh?", "Stay", "No"])
    assert report["notes"] == [f"{matches.OWN_CONVERSATION_NOTE}: rows 2, 3."]
    assert load_records(arena, monkeypatch, *records)["added"] == 0


def test_a_script_stays_one_under_each_models_system_prompt(arena):
    script = {"prompt_id": "1", "prompt_turns": ["Hi", "Go"], "answer_turns": ["Yes?", "OK"]}
    opening = {"prompt_id": "1", "prompt": "Hi", "answer": "Eh?", "model": "R", "system": "odd"}

    load_rows(arena, [script | {"model": one, "system": one} for one in "PQ"] + [opening])

    assert (shown("Q"), shown("R")) == (["Q", "Hi", "Yes?", "Go", "OK"], ["odd", "Hi", "Eh?"])
    assert Answer.objects.get(contestant__name="Q").messages == answer_of(["Yes?", "OK"])


def test_only_the_last_turn_of_a_cut_off_answer_is_marked(arena, monkeypatch):
    record = logged("P", "Hi", "Yes?", "Go", "O").cut_off_if(True)

    load_records(arena, monkeypatch, record)

    assert Answer.objects.get().endings == [Ending.COMPLETE, Ending.LENGTH]


def test_a_score_finds_its_answer_among_equal_texts(arena):
    load_rows(arena, rows("P//Alpha P//Beta", prompt_id="1", answer="Yes."))

    load_rows(arena, rows("P//Beta", prompt_id="1", answer="Yes.", score=1))

    assert given(Answer.objects.get(sample=Score.objects.get().sample)) == "P//Beta"


@pytest.mark.parametrize("named", [{"prompt": QUESTION}, {"prompt_id": "1"}])
def test_a_vote_that_leaves_out_the_context_finds_its_answers(arena, named):
    answers = rows("P/brief Q/kind", **named)
    vote = {"model_a": "P", "model_b": "Q", "winner": "a", **named}
    vote |= {"answer_a": answers[0]["answer"], "answer_b": answers[1]["answer"]}

    load_files(arena, {"answers.jsonl": json_lines(answers), "votes.jsonl": json.dumps(vote)})

    assert items() == ["P/brief Q/kind"]
    assert given(Vote.objects.get().answer_b) == "Q/kind"


def test_a_vote_stores_each_sides_own_opening(arena):
    opening = [{"role": "system", "content": "kind"}, {"role": "user", "content": QUESTION}]
    vote = {"model_a": "P", "model_b": "Q", "winner": "a", "prompt": QUESTION}

    load_rows(arena, [vote | {"answer_a": "1", "answer_b": "2", "answer_b_opening": opening}])

    assert items() == ["P Q/kind"]


def test_votes_on_two_documents_are_on_two_items_even_between_other_models(arena):
    vote = {"winner": "a", "prompt": QUESTION, "answer_a": "1", "answer_b": "2"}
    sides = [("P", "Q", "Alpha"), ("R", "S", "Beta")]

    load_rows(arena, [vote | {"model_a": a, "model_b": b, "context": one} for a, b, one in sides])

    assert items() == ["P//Alpha Q//Alpha", "R//Beta S//Beta"]


@pytest.mark.parametrize("named", [{}, {"prompt_id": "1"}])
def test_undoing_the_load_that_gave_the_item_leaves_the_others_what_they_had(arena, named):
    load_rows(arena, rows("P/brief/Alpha", **named))
    others = rows("Q/kind R/brief/Alpha", **named)
    load_rows(arena, others)

    command("undo", Job.objects.earliest("pk").pk, "--arena=test")

    assert items() == ["Q/kind R/brief/Alpha"]
    assert load_rows(arena, others)["added"] == 0
    load_rows(arena, rows("P/longer", **named))
    assert items() == ["P/longer Q/kind R/brief/Alpha"]


@pytest.mark.parametrize(("names", "paired"), [("P/brief Q/kind", 4), ("P//A Q//A P//B Q//B", 8)])
def test_compare_pairs_the_answers_that_a_load_would(tmp_path, names, paired):
    answers = [one for at in range(4) for one in rows(names, prompt=f"{at}?", score=at % 2)]
    (path := tmp_path / "answers.jsonl").write_text(json_lines(answers))

    duel = json.loads(command("compare", path, "P", "Q", "--format", "json"))

    assert duel["items"] == paired


def test_rate_counts_each_document_as_a_prompt(tmp_path):
    def intervals(column):
        votes = [
            {"model_a": "P", "model_b": "Q", "winner": "aab"[at % 3], "prompt": QUESTION}
            | {column: f"Shop {at % 12}"}
            for at in range(48)
        ]
        (path := tmp_path / "votes.jsonl").write_text(json_lines(votes))
        return command("rate", path, "--cluster=prompt", "--format=csv")

    assert intervals("context") == intervals("prompt")
