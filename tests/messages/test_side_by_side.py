from hypothesis import given
from hypothesis import strategies as st

from arena.messages.answers import answer_digest, answer_of, final_texts, without_reasoning
from arena.messages.chats import normalised, numbered_calls, split_chat
from arena.messages.items import item_digest, item_of
from arena.messages.parts import (
    Citation,
    DocumentPart,
    Message,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from arena.messages.side_by_side import side_by_side
from arena.messages.traces import trace_of
from arena.util.digests import text_digest


def logged(*texts, system=()):
    """A conversation in which the user and the assistant take turns."""
    chat = [Message(("user", "assistant")[at % 2], text) for at, text in enumerate(texts)]
    opening = [Message("system", system)] if system else []
    return trace_of(*split_chat(normalised([*opening, *chat])))


def texts(pair):
    return [
        [[message.text for message in side] for side in (one.shared, one.a, one.b)]
        for one in pair.rounds
    ]


def test_plain_texts_have_the_digests_that_releases_stored():
    assert item_digest(item_of([" Why? ", "And?"])) == text_digest(["Why?", "And?"])
    assert answer_digest(answer_of(["So.", "No."])) == text_digest(["So.", "No."])
    reasoned = (Message("assistant", [ReasoningPart("Hm"), TextPart("So.")]),)
    assert answer_digest(reasoned) == text_digest(["<think>Hm</think>\nSo."])


def test_scripted_answers_are_compared_through_the_turns_that_both_have():
    item = item_of(["One?", "Two?", "Three?"])
    a, b = (trace_of(item, answer_of(own)) for own in (["1", "2", "3"], ["i", "ii"]))

    assert texts(side_by_side(a, b)) == [[["One?"], ["1"], ["i"]], [["Two?"], ["2"], ["ii"]]]


def test_the_first_turns_of_two_logs_are_shown_once_if_they_are_the_same():
    pair = side_by_side(logged("Hi", "Order?", "17", "Yes"), logged("Hi", "Order?", "17", "No"))

    assert texts(pair) == [[["Hi", "Order?", "17"], ["Yes"], ["No"]]]


def test_the_last_replies_are_never_history():
    pair = side_by_side(logged("Hi", "Yes", "Bye"), logged("Hi", "Yes", "Thanks"))

    assert texts(pair) == [[["Hi"], ["Yes"], ["Yes"]], [[], ["Bye"], ["Thanks"]]]


def test_logs_that_diverge_are_shown_whole():
    pair = side_by_side(logged("Hi", "Order?", "17", "Done", "Bye"), logged("Hi", "Name?", "Jo"))

    assert texts(pair) == [[["Hi"], ["Order?"], ["Name?"]], [[], ["17", "Done", "Bye"], ["Jo"]]]


def test_only_what_differs_in_the_system_message_is_withheld():
    tools = [ToolDefinition("find"), ToolDefinition("refund")]
    a = logged("Hi", "Yes", system=[TextPart("You are v1."), *tools])
    b = logged("Hi", "No", system=[TextPart("You are v2."), *reversed(tools)])

    pair = side_by_side(a, b)

    assert pair.rounds[0].shared == (Message("system", tools), Message("user", "Hi"))
    assert pair.withheld_a == (TextPart("You are v1."),)
    assert pair.withheld_b == (TextPart("You are v2."),)


def test_the_same_tools_are_shared_however_their_schemas_are_spelt():
    schemas = '{"type": "object", "required": []}', '{"required":[],"type":"object"}'
    no_arguments = "", '{"type": "object", "properties": {}}'
    a, b = (
        logged("Hi", "Yes", system=[ToolDefinition("f", "", one), ToolDefinition("g", "", other)])
        for one, other in zip(schemas, no_arguments, strict=True)
    )

    pair = side_by_side(a, b)

    assert [tool.name for tool in pair.rounds[0].shared[0].parts] == ["f", "g"]
    assert pair.withheld_a == pair.withheld_b == ()


def test_a_result_that_one_format_flags_as_an_error_is_one_on_both_sides():
    a, b = (
        trace_of(item_of(["Pay."]), (Message("tool", [ToolResult("denied", is_error=flag)]),))
        for flag in (False, True)
    )

    [only] = side_by_side(a, b).rounds

    assert only.a == only.b == b.turns[0].reply


def test_each_side_lists_its_own_documents_under_the_shared_question():
    found = [DocumentPart("Alpha"), DocumentPart("Beta")]
    a, b = (logged([*own, TextPart("When?")], "Now [1]") for own in (found, found[::-1]))

    [only] = side_by_side(a, b).rounds

    assert only.shared == (Message("user", "When?"),)
    assert (list(only.a[0].parts), list(only.b[0].parts)) == (found, found[::-1])


@given(st.lists(st.lists(st.sampled_from("xy"), min_size=2, max_size=7), min_size=2, max_size=2))
def test_no_message_of_a_log_is_lost_or_moved(said):
    sides = [logged(*own, "Last", "word") for own in said]

    rounds = side_by_side(*sides).rounds

    for side, trace in zip("ab", sides, strict=True):
        shown = [message for one in rounds for message in (*one.shared, *getattr(one, side))]
        assert tuple(shown) == trace.messages


def test_results_find_their_calls_where_ids_repeat_or_are_missing():
    chat = [
        Message("assistant", [ToolCall("never answered", id="x")]),
        Message("assistant", [ToolCall("first", id="x"), ToolCall("second", id="x")]),
        *(Message("tool", [ToolResult("", id=id)]) for id in ("x", "x", "unknown")),
    ]

    ids = [part.id for message in numbered_calls(chat) for part in message.parts]

    assert ids == ["1", "2", "3", "2", "3", ""]


def test_the_final_text_is_the_last_that_was_said():
    answer = (
        Message("assistant", [TextPart("Let me look."), ToolCall("find", id="1")]),
        Message("tool", [ToolResult("Found", id="1")]),
        Message("assistant", "<think>So it is there.</think>It is there."),
    )

    assert final_texts(answer) == ["It is there."]
    assert final_texts(answer[:2]) == ["Let me look."]


def test_citations_keep_their_places_when_reasoning_is_taken_out():
    text = "<think>Hm.</think>Thirty days."
    said = Message("assistant", [TextPart(text, (Citation(9, 0), Citation(len(text), 1)))])

    [shown] = without_reasoning((said,))

    assert shown.parts == (TextPart("Thirty days.", (Citation(12, 1),)),)
