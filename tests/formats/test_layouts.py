"""Layouts with no openly licensed sample. Every file here is synthetic, made from the
documentation or the code of the tool that writes it."""

import json

import pytest

from arena.formats.mapping import propose_mapping
from arena.formats.model_names import near_duplicates
from arena.formats.questions import FileQuestion
from arena.formats.unpacking import zipfile
from arena.util.errors import BadFile
from tests.formats.containers import as_csv, as_parquet, as_zip
from tests.support.helpers import json_lines
from tests.support.texts import texts_of


def chat(*texts):
    return [
        {"role": "assistant" if place % 2 else "user", "content": text}
        for place, text in enumerate(texts)
    ]


def winners(votes):
    return [{"a": one.model_a, "b": one.model_b}.get(one.outcome, one.outcome) for one in votes]


def test_a_column_per_model(read_files):
    text = "id,Prompt,difficulty,gpt-4,gpt_5,Response: Wren\n1,Why?,hard,007,So.,"

    with pytest.raises(FileQuestion, match="--wide 'gpt-4,gpt_5,Response: Wren'"):
        read_files({"a": text})
    found = read_files({"a": text}, wide=["gpt-4,gpt_5,Response: Wren"])

    assert [(one.model, *texts_of(one)) for one in found] == [
        ("gpt-4", "007"),
        ("gpt_5", "So."),
        ("Wren", ""),
    ]


def test_options_settle_which_columns_are_models(read_files):
    files = {"a": "prompt,old,new\nWhy?,So.,Thus."}

    assert [one.model for one in read_files(files, wide=["old, new"])] == ["old", "new"]
    assert [one.model for one in read_files(files, wide=["NEW"])] == ["new"]
    assert not hasattr(read_files(files, prompts_only=True)[0], "model")


def test_a_file_of_prompts_with_details_is_not_taken_for_answers(read_files):
    rows = [
        {"prompt": f"{n}?", "source": f"book {n}", "team": "red", "words": n, "notes": f"see {n}"}
        for n in range(5)
    ]

    assert {type(one).__name__ for one in read_files({"a": as_csv(rows)})} == {"PromptRecord"}


@pytest.mark.parametrize("write", [json_lines, as_csv, as_parquet])
def test_chats_become_turns(read_files, write):
    messages = [
        {"role": "system", "content": "Be brief."},
        *chat("Why?", "So.", "And?", "No.", "?"),
    ]

    found = read_files({"wren.x": write([{"messages": messages}])}, model="P")

    [one] = found
    assert (one.model, texts_of(one.prompt), texts_of(one)) == (
        "P",
        ("Why?", "And?"),
        ("So.", "No."),
    )
    assert (one.prompt.messages[0].text, one.messages[-1].text) == ("Be brief.", "?")


def test_sharegpt_chats_and_chats_with_no_answer(read_files):
    turns = [{"from": "human", "value": "Why?"}, {"from": "gpt", "value": "So."}]

    prompt, answer = read_files(
        {"P.json": [{"conversations": turns}], "q": [{"messages": chat("Hi")}]}
    )

    assert (texts_of(prompt.prompt), answer.model, texts_of(answer)) == (("Hi",), "P", ("So.",))


def test_fastchats_raw_log(read_files):
    def event(kind, labels=("", ""), models="PQ"):
        messages = [["Human", "Example?"], ["Bot", "Example."], ["Human", "Why?"]]
        states = [
            {"model_name": name, "offset": 2, "messages": [*messages, ["Bot", text]]}
            for name, text in zip(models, ("So.", "No."), strict=True)
        ]
        return {
            "tstamp": 1.7e9,
            "type": kind,
            "models": labels,
            "states": states,
            "ip": "192.0.2.7",
        }

    events = [
        {"tstamp": 1.7e9, "type": "chat", "model": "P", "state": {}, "ip": "192.0.2.7"},
        event("leftvote", ["<h3>Model A</h3>\n", "<h3>Model B</h3>\n"]),
        event("rightvote", ["### Model A: P", "### Model B: Q"]),
        event("bothbad_vote"),
        event("tievote", models="PP"),
    ]

    votes = read_files({"2025-01-01-conv.json": json_lines(events)})

    assert list(zip(winners(votes), [one.blind for one in votes], strict=True)) == [
        ("P", True),
        ("Q", False),
        ("both_bad", True),
    ]
    first = votes[0]
    assert (texts_of(first.prompt), texts_of(first.answer_a), texts_of(first.answer_b)) == (
        ("Why?",),
        ("So.",),
        ("No.",),
    )
    assert first.voter
    assert "192.0.2.7" not in repr(votes)
    assert "Not a vote between two models, skipped: row 1." in votes.notes


def test_lmarenas_battles(read_files):
    parts = [{"type": "text", "text": "Why?", "image": None}]
    battle = {
        "model_a": "P",
        "model_b": "Q",
        "winner": "tie (bothbad)",
        "judge": "arena_user_7",
        "anony": False,
        "tstamp": 1700000000.5,
        "question_id": "x",
        "conversation_a": chat(parts, "So."),
        "conversation_b": chat(parts, "No."),
    }

    [vote] = read_files({"a": [battle]})

    assert (vote.outcome, vote.voter, vote.blind) == ("both_bad", "arena_user_7", False)
    assert (vote.time.year, texts_of(vote.prompt), texts_of(vote.answer_b)) == (
        2023,
        ("Why?",),
        ("No.",),
    )


@pytest.mark.parametrize("more", [{}, {"question_id": 81}])
def test_a_judge_column_that_names_a_model_is_never_a_person(read_files, more):
    vote = {"model_a": "P", "model_b": "Q", "winner": "model_a", **more}
    judges = ["gpt4_pair", "claude-3-opus", "expert_3", "Claude", "philip1"]

    votes = read_files({"a": [vote | {"judge": judge} for judge in judges]}, judged_by=["owl"])

    assert [one.source for one in votes if one.source_kind == "judge"] == judges[:2]


def test_kaggles_one_hot_columns(read_files):
    row = {"id": 1, "model_a": "P", "model_b": "Q", "prompt": '["Why?","a\\/b"]'}
    row |= {"response_a": '["\\ud83d",null]', "response_b": '["No.","No."]'}
    hot = [
        dict(zip(("winner_model_a", "winner_model_b", "winner_tie"), bits, strict=True))
        for bits in ("100", "010", "001", "110")
    ]

    votes = read_files({"train.csv": as_csv([row | one for one in hot])}, skip_bad_rows=True)

    assert (winners(votes), votes.refusals[0].row) == (["P", "Q", "tie"], 5)
    assert (texts_of(votes[0].prompt), texts_of(votes[0].answer_a)) == (
        ("Why?", "a/b"),
        ("\ufffd", ""),
    )


def feedback(model, rating, siblings, index=2):
    replies = {f"m{place}": name for place, name in enumerate([model, *siblings])}
    messages = {key: {"content": f"By {name}", "parentId": "ask"} for key, name in replies.items()}
    messages["ask"] = {"content": "Why?", "parentId": None, "childrenIds": list(replies)}
    return {
        "id": f"{model}{index}",
        "user_id": "ann",
        "type": "rating",
        "created_at": 1700000000,
        "data": {"rating": rating, "model_id": model, "sibling_model_ids": siblings},
        "meta": {
            "arena": True,
            "model_id": "arena",
            "chat_id": "c",
            "message_id": "m0",
            "message_index": index,
        },
        "snapshot": {"chat": {"chat": {"history": {"messages": messages}}}},
    }


def test_open_webuis_thumbs(read_files):
    records = [
        feedback("P", 1, ["Q", "R", "P"]),
        feedback("Q", "-1", ["P"]),
        feedback("Q", -1, ["P"], index=4),
        feedback("P", 1, []),
        feedback("P", 1, ["Q"]) | {"data": None, "meta": None, "snapshot": None},
    ]

    votes = read_files({"a": records})

    assert winners(votes) == ["P"] * 4
    assert votes[0].vote_id == votes[2].vote_id
    assert len({one.vote_id for one in votes}) == 3
    assert all(texts_of(one.answer_a) == (f"By {one.model_a}",) for one in votes)


def test_open_webuis_csv(read_files):
    text = (
        "id,user_id,chat_id,model_id,sibling_model_ids,rating,created_at\n1,u,c,P,Q;R,-1,1700000000"
    )

    assert winners(read_files({"a": text})) == ["Q", "R"]


def test_alpaca_evals_outputs_and_weighted_verdicts(read_files):
    pair = {"instruction": "Why?", "generator_1": "P", "generator_2": "Q", "annotator": "owl"}
    pair |= {"output_1": "So.", "output_2": "No."}
    files = {
        "annotations.json": [pair | {"preference": one} for one in (1, 2.0, 1.5, 0, 1.75, None)],
        "model_outputs.json": [
            {"instruction": "Why?", "output": "No.", "generator": "Q", "dataset": "koala"}
        ],
    }

    answer, *votes = read_files(files)

    assert (answer.model, answer.prompt.category) == ("Q", "koala")
    assert winners(votes) == ["P", "Q", "tie", "tie", "Q"]
    assert [one.share_a for one in votes] == [None, None, None, None, 0.25]
    assert {(one.source_kind, one.source) for one in votes} == {("judge", "owl")}


def test_autoarenas_votes_keep_people_and_judges_apart(read_files):
    columns = "prompt,model_a,model_b,response_a,response_b"
    files = {
        "P-head-to-head.csv": f"{columns},judge,winner\nHi,P,Q,x,y,human,-\nHi,P,Q,x,y,owl,B",
        "hawk-judge-votes.csv": f"{columns},winner\nHi,P,Q,x,y,A",
    }

    votes = read_files(files, judged_by=["owl", "hawk"])

    assert winners(votes) == ["tie", "Q", "P"]
    assert [one.source for one in votes if one.source_kind == "judge"] == ["owl", "hawk"]


def test_arena_hards_newer_judgments(read_files):
    games = [{"score": "A>>B", "judgment": {"answer": "…"}, "prompt": []}, {"score": "A>B"}, None]

    votes = read_files(
        {"a": [{"uid": "u", "judge": "owl", "model": "P", "baseline": "Q", "games": games}]}
    )

    assert (winners(votes), votes[0].prompt.prompt_id) == (["Q", "P"], "u")
    assert [(one.weight, one.excluded) for one in votes] == [(3, True), (1, True)]


def test_a_failed_batch_request_is_skipped_and_is_no_blank_answer(read_files):
    requests = [{"custom_id": one, "body": {"messages": chat(f"{one}?")}} for one in "ab"]
    body = {"model": "P", "choices": [{"message": {"content": "So."}}]}
    responses = [
        {"custom_id": "a", "response": None, "error": {"code": "expired"}},
        {"custom_id": "b", "response": {"status_code": 200, "body": body}, "error": None},
    ]

    *_, answer = found = read_files({"out": json_lines(responses), "in": json_lines(requests)})

    assert (len(found), texts_of(answer.prompt), texts_of(answer)) == (3, ("b?",), ("So.",))
    assert "failed, skipped: row 1." in found.notes


def test_an_inspect_archive_with_attachments_epochs_and_several_scores(read_files):
    message = {
        "content": [
            {"type": "reasoning", "reasoning": "Hm"},
            {"type": "text", "text": "attachment://k"},
        ]
    }
    sample = {
        "id": "q",
        "epoch": 2,
        "input": chat("Why?"),
        "target": ["x"],
        "attachments": {"k": "So."},
    }
    sample |= {"output": {"choices": [{"message": message}]}}
    sample |= {
        "scores": {"match": {"value": "P"}, "rubric": {"value": {"tone": 0.25, "tags": [1]}}}
    }
    members = {
        "_journal/start.json": {"eval": {"model": "P", "task": "t"}},
        "samples/q_epoch_2.json": sample,
    }
    archive = as_zip(
        {name: json.dumps(one) for name, one in members.items()}, zipfile.ZIP_ZSTANDARD
    )

    answer, *scores = read_files({"run.eval": archive})

    assert (answer.model, answer.sample, texts_of(answer)) == ("P", 1, ("<think>Hm</think>\nSo.",))
    assert {one.source: one.value for one in scores} == {
        "match": 0.5,
        "rubric tone": 0.25,
        "rubric tags": None,
    }


def test_lm_evals_weighed_options_and_filters(read_files):
    arguments = {
        f"gen_args_{n}": {"arg_0": "Sky?", "arg_1": one} for n, one in enumerate([" red", " blue"])
    }
    row = {"doc_id": 0, "target": "0", "arguments": arguments, "metrics": ["acc"], "acc": 0.0}
    row |= {"resps": [[["-10.5", "False"]], [["-2", "True"]]]}
    name = "out/org__wren/samples_sky_2025-01-02T03-04-05.678.jsonl"

    answer, *scores = read_files(
        {name: json_lines([row | {"filter": one} for one in ("none", "loose")])}
    )

    assert (answer.model, texts_of(answer), answer.prompt.reference) == (
        "org/wren",
        (" blue",),
        ("red",),
    )
    assert [(one.source, one.prompt.prompt_set) for one in scores] == [
        ("acc", "sky"),
        ("acc,loose", "sky"),
    ]


def test_promptfoos_assertions_are_scores_and_references(read_files):
    result = {"provider": {"id": "x:y", "label": "P"}, "prompt": {"raw": "2+2?", "label": "{{q}}"}}
    result |= {"testIdx": 0, "success": False, "score": 0, "response": {"output": "5"}}
    result |= {
        "testCase": {"assert": [{"type": "equals", "value": "4"}]},
        "gradingResult": {"reason": "Not 4"},
    }

    answer, score = read_files(
        {"a": {"results": {"results": [result, result | {"response": None}]}}}
    )

    assert (answer.model, texts_of(answer.prompt), answer.prompt.reference) == (
        "P",
        ("2+2?",),
        ("4",),
    )
    assert (score.value, score.reason) == (0, "Not 4")


def test_mmlu_as_a_table_counts_its_options_from_zero(read_files):
    row = {"question": "Sum?", "subject": "sums", "choices": ["None", "007"], "answer": 1}

    [one] = read_files({"a": as_parquet([row])})

    assert (texts_of(one.prompt), one.prompt.reference) == (("Sum?\n\nA. None\nB. 007",), ("B",))


def test_a_mapping_reaches_into_a_cell(read_files):
    row = {"q": "Why?", "out": {"choices": [{"text": "So."}]}}

    [one] = read_files({"P.json": [row]}, columns={"prompt": "q", "answer": "out.choices.0.text"})

    assert texts_of(one) == ("So.",)


def test_an_unknown_file_is_refused_with_a_mapping_that_works(read_files):
    files = {"a": "System 1,System 2,Preferred,Rater\nP,Q,Q,ann"}

    with pytest.raises(FileQuestion, match="--map 'model_a=System 1' --map 'model_b=System 2'"):
        read_files(files)
    [vote] = read_files(files, columns=propose_mapping(files["a"].partition("\n")[0].split(",")))
    assert (vote.outcome, vote.voter) == ("b", "ann")


def test_beside_an_output_an_answer_is_proposed_as_the_reference():
    assert propose_mapping(["question_id", "model", "answer", "output"]) == {
        "model": "model",
        "reference": "answer",
        "prompt_id": "question_id",
        "answer": "output",
    }


def test_near_duplicate_names_are_slips_and_not_versions():
    alike = ["GPT-4", "gpt_4", "meta/Llama-3-8B", "llama-3-8b", "mistral-large", "mistrl-large"]
    apart = ["gpt-4o", "llama-3-70b", "mistral-small", "claude-3-opus", "mixtral-7b", "wren"]

    assert near_duplicates(alike + apart, alike + apart) == list(
        zip(alike[::2], alike[1::2], strict=True)
    )


def test_in_a_wide_table_the_answer_is_the_key_and_measures_are_no_models(read_files):
    text = "prompt,answer,gpt-4o,gpt-4o_wait,claude-3,run\n2+2?,4,It is 4,1.5,4,7"

    with pytest.raises(FileQuestion, match=r"\(--wide gpt-4o,claude-3\)"):
        read_files({"a": text})
    found = read_files({"a": text}, wide=["gpt-4o", "claude-3"])

    assert [(one.model, one.prompt.reference) for one in found] == [
        ("gpt-4o", ("4",)),
        ("claude-3", ("4",)),
    ]
    assert (
        len(read_files({"a": "prompt,Model A,Model B\nHi,x,y"}, wide=["model a", "model b"])) == 2
    )


def test_a_model_may_join_a_wide_table_late(read_files):
    rows = [{"prompt": f"{n}?", "gpt-4": "So."} for n in range(30)]

    assert read_files({"a": [*rows, rows[0] | {"llama-3": "No."}]})[-1].model == "llama-3"


@pytest.mark.parametrize(
    "row",
    [
        {"prompt_id": 1, "messages": chat("Why?"), "answer": "So."},
        {"prompt": chat("Why?"), "completion": chat("", "So.")[1:]},
        {"messages": repr(chat("Why?", "So.")).replace("}, {", "}\n {")},
    ],
)
def test_a_chats_answer_may_stand_beside_it(read_files, row):
    [one] = read_files({"a": [row | {"model_name": "P"}]})

    assert (one.model, texts_of(one.prompt), texts_of(one)) == ("P", ("Why?",), ("So.",))


def test_a_quiz_may_have_a_title_and_a_trailing_separator(read_files):
    [one] = read_files({"sums_test.csv": "Sums\n\n1+1?,1,2,3,None,B,"})

    assert (one.prompt.category, one.prompt.reference) == ("sums", ("B",))


def test_a_message_with_an_unknown_role_is_not_dropped(read_files):
    with pytest.raises(BadFile, match=r"row 1: .* the role 'usr'"):
        read_files({"a": [{"messages": [{"role": "usr", "content": "Why?"}]}]})
