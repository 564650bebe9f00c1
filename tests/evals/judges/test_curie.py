import json
from math import log

import pytest

from arena.evals.judges import make_method, mean_overlap, overlap
from arena.evals.judges.records import MOST_RECORDS
from arena.providers import Finish, Reply
from arena.providers.records import TokenChance
from tests.evals.judges.scripted import Scripted, plain_case, ruled_by, ruling


def weighed(logprobs, before=(), **reply):
    word = max(logprobs, key=logprobs.get)
    chances = [TokenChance(token, 0, [(token, 0)]) for token in before]
    chances.append(TokenChance(word, logprobs[word], list(logprobs.items())))
    return Reply(**{"text": "".join(before) + word, "chances": chances} | reply)


@pytest.mark.parametrize(
    ("logprobs", "score"),
    [
        ({"good": log(0.7), "ok": log(0.2), "bad": log(0.1)}, 0.8),
        ({"good": log(0.6), "ok": log(0.2), "The": log(0.2)}, 0.875),
        ({"good": -0.5, "ok": -1.5, "bad": -2.5}, 0.7876),
        ({" Good": log(0.3), "good": log(0.3), "Okay": log(0.2), "bad": float("-inf")}, 0.875),
    ],
)
def test_lmscore_weighs_the_first_tokens_chances(logprobs, score):
    model = Scripted(weighed(logprobs))

    found = ruled_by(model, "lmscore")

    assert found.value == pytest.approx(score, abs=5e-5)
    assert (found.label, found.details["from_logprobs"]) == ("good", True)
    assert model.settings[0]["alternatives"] == 20
    json.dumps(found.details, allow_nan=False)


@pytest.mark.parametrize(
    "reply",
    [
        {"before": ["<think>", "good", "</think>", "\n", "**"]},
        {"before": ["good", "?"], "reasoning": "good?", "text": "bad"},
        {"before": ["The", " answer", " is", ' "']},
        {"finish": Finish.LENGTH},
    ],
)
def test_lmscore_reads_past_reasoning_and_a_lead_in(reply):
    found = ruling("lmscore", weighed({"bad": log(0.8), "ok": log(0.2)}, **reply))

    assert found.value == pytest.approx(0.1)


@pytest.mark.parametrize("logprobs", [{"The": -0.1}, {"The": -0.1, "good": -20}])
def test_lmscore_fails_if_no_label_is_likely(logprobs):
    assert ruling("lmscore", weighed(logprobs)).value is None


@pytest.mark.parametrize(("word", "score"), [("Good.", 1), ("okay", 0.5), ("**bad**", 0)])
def test_lmscore_without_logprobs_uses_the_word_and_says_so(word, score):
    found = ruling("lmscore", word)

    assert (found.value, found.details) == (score, {"from_logprobs": False})
    assert "word only" in found.label


@pytest.mark.parametrize("reply", ["It is not good.", "good, ok or bad"])
def test_lmscore_does_not_guess_from_a_passing_word(reply):
    assert ruling("lmscore", reply).value is None


@pytest.mark.parametrize("name", ["lmscore", "llmsim"])
def test_a_missing_reference_is_an_error_and_costs_nothing(name):
    found = ruling(name, "good", case=plain_case(reference=[" "]))

    assert (found.value, found.calls) == (None, 0)
    assert "no reference" in found.error


def records(count):
    return json.dumps([{"name": f"n{index}", "mass": index} for index in range(count)])


def document(answer, *reference):
    return plain_case(["Extract."], [answer], (), reference)


def match(index, **compare):
    return json.dumps({"json_extracted_index": index, "compare": compare})


def test_llmsim_gives_the_worked_figures():
    first = ruling("llmsim", *map(match, (0, 3, "1")), case=document(records(4), records(3)))
    second = ruling("llmsim", match(1), match(1), "{}", case=document(records(2), records(4)))
    rows = [(one.details["precision"], one.details["recall"], one.value) for one in (first, second)]

    assert rows == [(0.75, 1, 6 / 7), (0.5, 0.25, 1 / 3)]
    assert (first.calls, second.calls) == (3, 4)
    assert mean_overlap(rows) == pytest.approx((0.625, 0.625, 0.5952), abs=5e-5)
    assert mean_overlap([]) is None
    assert overlap(3, 0, 0) == (0, 0, 0)


@pytest.mark.parametrize("reply", [match(2), match(-1), match(True), '{"index": 0}', "None."])
def test_one_bad_match_fails_the_document(reply):
    found = ruling("llmsim", match(0), reply, case=document(records(2), records(3)))

    assert (found.value, found.calls) == (None, 3)
    assert "record 2" in found.error


@pytest.mark.parametrize(
    ("reply", "value"), [(match(0, name=1, mass=0), 1), (match(0, name=0), 0), (match(0), None)]
)
def test_the_named_fields_must_agree(reply, value):
    case = document(records(1), records(1))

    assert ruling("llmsim", reply, case=case, fields="Name").value == value
    assert "has the fields nmae" in ruling("llmsim", reply, case=case, fields="nmae").error


@pytest.mark.parametrize(
    ("answer", "reference", "value", "is_valid"),
    [
        ("[]", "[]", 1, True),
        ("[]", records(1), 0, True),
        (records(1), "[]", 0, True),
        ("I found none.", records(1), 0, False),
        (records(2)[:-9], records(1), 0, False),
        (records(1), "zinc", None, None),
        ("I found none.", records(2)[:-9], None, None),
        (records(1), records(MOST_RECORDS + 1), None, None),
        (records(MOST_RECORDS + 1), records(1), None, None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_llmsim_settles_empty_and_faulty_lists_without_a_call(answer, reference, value, is_valid):
    case, method = document(answer, reference), make_method("llmsim")

    found = ruling("llmsim", AssertionError("asked"), case=case)

    assert (found.value, found.details.get("is_valid")) == (value, is_valid)
    assert method.requests(case, method.template) == []


@pytest.mark.parametrize(
    "case",
    [
        document(f"Here:\n```json\n{records(2)}\n```", records(2)),
        document(f'{{"records": {records(2)}}}', f'{{"records": {records(2)}}}'),
        document('{"a": 1}\n{"a": 2}', '{"a": 1}', '{"a": 2}'),
        document("['zinc', 'tin',]", '["Zn", "Sn"]'),
        plain_case(["Hi.", "Extract.", "Bye."], ["Hi.", records(2), "Bye."], (), ["", records(2)]),
    ],
)
def test_records_are_read_in_their_usual_forms(case):
    found = ruling("llmsim", match(0), match(1), case=case)

    assert (found.value, found.calls) == (1, 2)
