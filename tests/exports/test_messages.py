"""Exports of items and answers that are more than texts."""

import json
from collections import Counter
from random import Random

import pandas
import pytest

from arena.arenas.actions import create_arena
from arena.arenas.answers import ending_of
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.models.scores import Score
from arena.arenas.models.votes import Vote
from arena.formats.records import ENDINGS
from arena.formats.writer import EXPORT_FORMATS
from arena.judging.models import Verdict
from arena.messages.answers import final_texts, step_count
from arena.messages.masking import masked_messages
from arena.messages.parts import MediaPart, Message
from arena.messages.serialize import to_json
from arena.providers import Finish
from arena.util.errors import UserError
from tests.support.helpers import command, csv_rows, load_files, load_rows
from tests.support.judging import judge
from tests.support.rich_items import (
    full_answer,
    full_item,
    full_rows,
    random_answer,
    random_item,
    random_opening,
    vote_on,
)

MODELS = ("P", "Q")


def answer_key(answer):
    return answer and (answer.contestant.name, answer.messages, answer.opening)


def prompt_key(prompt):
    return prompt.external_id, prompt.messages


def answers_in(arena):
    """Each prompt with the answers that meet on it."""
    prompts = arena.prompts.prefetch_related("answers__contestant")
    return Counter(
        (prompt_key(one), frozenset(map(answer_key, one.answers.all()))) for one in prompts
    )


def votes_in(arena):
    votes = arena.votes.select_related("prompt", "answer_a__contestant", "answer_b__contestant")
    return [
        (one.prompt.messages, answer_key(one.answer_a), answer_key(one.answer_b))
        for one in votes.order_by("pk")
    ]


def sizes():
    return [table.objects.count() for table in (Prompt, Answer, Vote, Score)]


def export(table, folder, format, *options):
    path = folder / f"{table}.{format}"
    command("export", table, "--arena=test", "--output", path, *options)
    return path


def fill_at_random(arena, seed):
    """Returns what `answers_in` should find."""
    random, answers, votes, expected = Random(seed), [], [], Counter()
    for number in range(30):
        item = random_item(random, f"Question {number}")
        prompt_id = random.choice(["", f"p{number}"])
        rows, kept = [], []
        for model in MODELS:
            answer, opening = random_answer(random, item), random_opening(random, f"Ask {number}")
            opening = opening if random.random() < 0.4 else ()
            kept.append((model, answer, opening))
            rows.append(
                {"model": model, "prompt_id": prompt_id, "prompt_messages": to_json(item)}
                | {"answer_messages": to_json(answer), "answer_opening": to_json(opening)}
                | {"score": number}
            )
        answers += rows
        votes.append(vote_on(*rows))
        expected[(prompt_id, item), frozenset(kept)] += 1
    load_rows(arena, answers)
    load_rows(arena, votes, "votes.jsonl")
    return expected


@pytest.mark.parametrize(("seed", "format"), list(enumerate(EXPORT_FORMATS)))
def test_export_then_load_gives_the_same_items(arena, tmp_path, seed, format):
    expected = fill_at_random(arena, seed)
    assert answers_in(arena) == expected

    for table in ("answers", "votes", "scores", "battles"):
        path, copy = export(table, tmp_path, format), create_arena(table)
        command("load", path, f"--arena={table}")
        if table != "battles":
            assert set(map(prompt_key, copy.prompts.all())) == {key for key, _ in expected}
            before = sizes()
            command("load", path, "--arena=test")
            assert sizes() == before
        if table in ("answers", "votes"):
            assert answers_in(copy) == expected
        if table in ("votes", "battles"):
            assert votes_in(copy) == votes_in(arena)


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_an_answer_that_was_cut_off_says_so_in_a_copy(arena, tmp_path, format):
    turns = {"prompt_turns": ["One?", "Two?"], "answer_turns": ["On", "Tw"]}
    load_rows(arena, [turns | {"model": model} for model in MODELS])
    endings = [ending_of(Finish.LENGTH), ending_of(Finish.FILTERED)]
    Answer.objects.filter(contestant__name="P").update(endings=endings)

    command("load", export("answers", tmp_path, format), "--arena=copy")

    copies = Answer.objects.filter(prompt__arena__slug="copy").order_by("contestant__name")
    assert [one.endings for one in copies] == [["length", "cut_off"], []]


def test_every_ending_that_generate_stores_loads_and_no_other(arena):
    assert set(map(ending_of, Finish)) == set(ENDINGS)
    with pytest.raises(UserError, match="ending_turns has 'stop'; use one of complete"):
        load_rows(arena, [{"model": "P", "prompt": "?", "answer": "!", "ending_turns": ["stop"]}])


def test_rows_that_met_through_their_own_system_prompts_meet_again(arena, tmp_path):
    rows = [
        {"model": one, "system": f"You are {one}.", "prompt": "Why?", "answer": "So."}
        for one in MODELS
    ]
    load_rows(arena, rows)
    copy = create_arena("copy")

    command("load", export("answers", tmp_path, "csv"), "--arena=copy")

    assert copy.prompts.get().answers.count() == 2
    assert answers_in(copy) == answers_in(arena)


def test_prompts_that_differ_only_in_their_documents_stay_apart(arena, tmp_path):
    rows = [{"prompt": "Why?", "context": f"Shop {one}"} for one in MODELS]
    load_rows(arena, rows)
    for row, model in zip(rows, MODELS, strict=True):
        load_rows(arena, [row | {"model": model, "answer": "So."}], f"{model}.jsonl")
    copy = create_arena("copy")

    command("load", export("answers", tmp_path, "csv"), "--arena=copy")

    assert [prompt.answers.count() for prompt in copy.prompts.all()] == [1, 1]


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_real_agent_conversations_come_back_whole(arena, data, tmp_path, format):
    files = sorted((data / "rich" / "agents").glob("*.json"))
    command("load", *files, "--arena=test", "--map=messages=traj")
    path, copy = export("answers", tmp_path, format), create_arena("copy")

    command("load", path, "--arena=copy")
    before = sizes()
    command("load", path, "--arena=test")

    assert sizes() == before
    assert answers_in(copy) == answers_in(arena)
    assert copy.prompts.count() == 12
    assert sum(step_count(one.messages) for one in Answer.objects.filter(prompt__arena=copy)) == 196


def test_the_texts_keep_their_columns_and_plain_rows_fill_no_others(arena):
    load_rows(arena, [{"model": "P", "prompt": "Why?", "answer": "So."}, *full_rows("Ann")])

    plain, rich, own = csv_rows(command("export", "answers", "--arena=test"))

    assert plain["prompt_messages"] == plain["answer_messages"] == rich["answer_opening"] == ""
    assert rich["prompt"] == own["prompt"] == "Where is the parcel of Ann?"
    assert rich["answer"] == "The parcel of Ann is late. Sorry."
    assert json.loads(own["answer_opening"])[0]["content"] == "Be brief with Ann."


def test_a_battle_has_its_calls_in_openais_form(arena, tmp_path):
    load_rows(arena, [vote_on(*full_rows("Ann"))])

    [battle] = pandas.read_parquet(export("battles", tmp_path, "parquet")).itertuples()

    *_, asked, calling, result, said = battle.conversation_a
    assert "Post to Ann today." in asked["content"]
    assert calling["tool_calls"][0]["function"]["arguments"] == '{"z": "Ann", "a": 1.50}'
    assert result["tool_call_id"] == calling["tool_calls"][0]["id"]
    assert said["content"] == "The parcel of Ann is late. Sorry."
    assert battle.conversation_b[0]["content"] == "Be brief with Ann."


@pytest.mark.parametrize("table", ["answers", "scores"])
def test_a_prompt_that_spells_a_chat_stays_a_text(arena, tmp_path, table):
    text = '[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]'
    load_rows(arena, [{"model": "P", "prompt_turns": [text], "answer": "A chat.", "score": 1}])
    copy = create_arena("copy")

    command("load", export(table, tmp_path, "csv"), "--arena=copy")

    assert copy.prompts.get().question == text


def test_an_export_from_before_these_columns_loads_without_its_apostrophes(arena):
    header = "model,prompt_set,prompt_id,prompt,prompt_turns,category,reference,reference_turns,"
    old = f"{header}sample,answer,answer_turns,cluster\r\nP,,,'=1+1,,,,,0,'-2,,\r\n"

    load_files(arena, {"answers.csv": old})

    answer = Answer.objects.get()
    assert (answer.prompt.question, final_texts(answer.messages)) == ("=1+1", ["-2"])


def test_grading_a_file_keeps_its_items_apart(arena, tmp_path):
    row = {"model": "P", "prompt": "How long?", "answer": "30", "reference": "30"}
    rows = [row | {"context": f"Shop {shop}"} for shop in "AB"]
    (path := tmp_path / "answers.json").write_text(json.dumps(rows))

    command("grade", path, "--grader=exact", "--output", tmp_path / "scores.csv")
    command("load", path, tmp_path / "scores.csv", "--arena=test")

    assert [one.scores.count() for one in arena.prompts.all()] == [1, 1]


def test_masking_reaches_every_part_and_citations_keep_their_places():
    for make in (full_item, full_answer):
        assert masked_messages(make("ann@example.org")) == make("[email]")


def test_masking_leaves_the_bytes_of_a_picture():
    picture = (Message("user", [MediaPart("image", "data:image/png;base64,+12025550143=")]),)

    assert masked_messages(picture) == picture


@pytest.mark.parametrize("table", ["answers", "votes", "scores", "battles"])
def test_masked_items_hold_no_address_and_stay_two(arena, table):
    for who in ("ann", "bo"):
        rows = full_rows(f"{who}@example.org")
        for row in rows:
            row["prompt_messages"][-1] = {"role": "user", "content": "Where is it?"}
        load_rows(arena, [row | {"score": 1} for row in rows], f"{who}.jsonl")
        load_rows(arena, [vote_on(*rows)], f"votes-{who}.jsonl")

    exported = command("export", table, "--arena=test", "--mask", "--format=jsonl")

    assert "@" not in exported
    assert not any(prompt.digest in exported for prompt in arena.prompts.all())
    if table == "battles":  # a load matches these by their texts
        assert len({json.loads(line)["question_id"] for line in exported.splitlines()}) == 2
    else:
        load_files(copy := create_arena("copy"), {"masked.jsonl": exported})
        assert copy.prompts.count() == 2


@pytest.mark.django_db(transaction=True)
def test_masked_verdicts_have_the_item_and_no_address(arena, models):
    item = to_json([Message("system", "Serve ann@example.org."), Message("user", "Why?")])
    load_rows(arena, [{"model": one, "prompt_messages": item, "answer": one} for one in MODELS])
    models.script("owl", ["It suits ann@example.org. [[A]]"])
    judge(models)
    Verdict.objects.update(details={"quote": "To:\nann@example.org"})

    exported = command("export", "verdicts", "--arena=test", "--mask")

    verdict = csv_rows(exported)[0]
    assert "ann@" not in exported
    assert json.loads(verdict["details"]) == {"quote": "To:\n[email]"}
    assert json.loads(verdict["prompt_messages"])[0]["content"] == "Serve [email]."
