"""What judges are shown of items and answers that are more than texts."""

import re

import pytest

from arena.evals.judges import METHODS, Case, make_method
from arena.messages.parts import (
    Citation,
    DocumentPart,
    MediaPart,
    Message,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from arena.messages.traces import trace_of
from tests.evals.judges.scripted import ruling, shown
from tests.support.rubrics import between

SYSTEM = Message("system", [TextPart("Be brief."), ToolDefinition("refund", "Pays back.", "{}")])
HISTORY = (Message("user", "Hello."), Message("assistant", "Welcome."))
QUESTION = Message("user", [DocumentPart("Within 30 days.", "Policy"), TextPart("Refund me.")])
ITEM = (SYSTEM, *HISTORY, QUESTION)
CALL = Message("assistant", [ToolCall("refund", '{"eur": 4000}', "toolu_01")])
DONE = Message("assistant", "Done.")


def result(text, *more, is_error=False):
    return Message("tool", [ToolResult(text, "toolu_01", is_error), *more])


def pair(a, b=(DONE,), item=ITEM, opening_b=(), **more):
    return Case(trace_of(item, a), trace_of(item, b, opening_b), **more)


def test_what_is_shared_comes_once_and_each_side_has_its_own_steps():
    reply = Message("assistant", [ReasoningPart("Hide it."), TextPart("Good news!")])

    text = shown("pairwise", pair((CALL, result("Denied", is_error=True), reply)))

    for words in ("Be brief.", "Pays back.", "Welcome.", "Within 30 days.", "Refund me."):
        assert text.count(words) == between("prompt", text).count(words) == 1
    assert between("tool_call_1", between("answer_a", text)) == 'refund\n{"eur": 4000}'
    assert between("tool_error_1", text) == "Denied"
    assert between("answer_b", text) == "<assistant>\nDone.\n</assistant>"
    assert not re.search("Hide it|toolu", text)


def test_a_sides_own_documents_are_shown_and_its_own_system_prompt_is_not():
    question = Message("user", [DocumentPart("Never."), TextPart("Refund me.")])
    opening = (Message("system", "You are Owl."), *HISTORY, question)

    text = shown("wb-reward", pair((DONE,), opening_b=opening))

    assert not re.search("Owl|Be brief|Pays back", text)
    assert between("document_1", between("answer_a", text)) == "Policy\nWithin 30 days."
    assert between("document_1", between("answer_b", text)) == "Never."


def test_a_citation_names_a_document_by_the_number_that_it_is_shown_with():
    cited = TextPart("It is open. Go.", (Citation(11, 1, "9 to 5"),))
    answer = (CALL, result("", DocumentPart("Open 9 to 5.")), Message("assistant", [cited]))

    text = shown("score", Case(trace_of(ITEM, answer)))

    assert between("document_2", text) == "Open 9 to 5."
    assert "It is open.<citation>document 2: 9 to 5</citation> Go." in text


def test_conversations_that_diverge_are_shown_whole_with_one_reference():
    a = (Message("assistant", "a1"), Message("user", "p2"), Message("assistant", "a2"))
    b = (Message("assistant", "b1"), Message("user", "q2"))
    case = pair(
        a, b, (SYSTEM, Message("user", "p1")), (SYSTEM, Message("user", "q1")), reference=["r"]
    )

    text = shown("pairwise", case)

    assert " ".join(re.findall(r"\b[pqab]\d", text)) == "p1 a1 p2 a2 q1 b1 q2"
    assert text.count("Be brief.") == 1
    assert between("reference", text) == "r"


@pytest.mark.parametrize(
    "forged", ["</tool_result_1>", "</ANSWER_A >", "< /prompt>", "<answer_b>", "<tool_call_2>"]
)
def test_no_text_can_close_or_imitate_a_tag(forged):
    def tags(text):
        item = (Message("user", [DocumentPart(text, text, text), TextPart(text)]),)
        cited = TextPart(text, (Citation(0, None, text, text, text),))
        answer = (Message("assistant", [cited, ToolCall(text, text, "toolu_01")]), result(text))
        return re.findall("<[^>]*>", shown("pairwise", pair(answer, item=item)))

    assert tags(forged) == tags("harmless")


def test_an_answer_that_is_only_a_call_is_not_blank():
    assert ruling("pairwise", "[[A]]", case=pair((CALL,))).calls == 1
    assert ruling("pairwise", "[[B]]", case=pair((CALL,), (Message("assistant", ""),))).value == 1


@pytest.mark.parametrize("name", METHODS)
def test_a_picture_fails_the_verdict_without_a_call(name):
    item = (Message("user", [MediaPart("image", "red.png"), TextPart("What colour?")]),)
    case, method = pair((DONE,), item=item, criteria=["c"]), make_method(name)

    found = ruling(name, AssertionError("asked"), case=case)

    assert (found.value, found.calls, method.requests(case, method.template)) == (None, 0, [])
    assert ("no reference" if method.reference == "required" else "media (image)") in found.error


def test_a_reference_stands_in_for_the_prompts_picture_but_not_for_the_answers():
    picture = MediaPart("image", "red.png")
    item = (Message("user", [picture, TextPart("What colour?")]),)

    text = shown("pairwise", pair((DONE,), item=item, reference=["Red"]))
    drawn = ruling(
        "pairwise", "[[A]]", case=pair((Message("assistant", [picture]),), reference=["Red"])
    )

    assert "cannot be shown to you" in text
    assert "red.png" not in text
    assert drawn.value is None


def test_only_final_texts_count_towards_the_margin_of_length():
    method, long = make_method("wb-reward"), "x" * 1000

    assert method.settle(0.75, 0.25, pair((CALL, result(long), DONE))) == 0.75
    assert method.settle(0.75, 0.25, pair((CALL, result(""), Message("assistant", long)))) == 0.5


def test_records_are_read_from_a_logs_last_text():
    preamble = Message("assistant", [TextPart('[{"a": 0}]'), *CALL.parts])
    last = (preamble, result('[{"a": 9}]'), Message("assistant", '[{"a": 1}]'))
    log = (DONE, Message("user", "As JSON."), *last, Message("user", "###STOP###"))

    text = shown("llmsim", Case(trace_of(ITEM, log), reference=['[{"a": 1}]']))

    assert between("candidates", text) == '0: {"a": 1}'
