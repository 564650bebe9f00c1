from arena.messages.chats import normalised, with_context
from arena.messages.items import item_of
from arena.messages.parts import DocumentPart, Message, TextPart, ToolCall, ToolResult


def test_results_come_in_the_order_of_their_calls():
    calls = Message("assistant", [ToolCall("f", id="x"), ToolCall("g", id="y")])
    results = [Message("tool", [ToolResult(name, name)]) for name in ("lost", "y", "x")]

    found = [message.parts[0] for message in normalised([calls, *results])[1:]]

    assert found == [ToolResult("x", "1"), ToolResult("y", "2"), ToolResult("lost")]


def test_history_follows_an_items_own_system_prompt_and_later_turns_stay():
    system = Message("system", "Be brief.")
    turns = item_of(["Why?", "And?"])
    history = (Message("user", "Hi"), Message("assistant", "Yes?"))
    context = (*history, Message("user", [DocumentPart("Doc")]))

    item = with_context((system, *turns), context)

    asked = Message("user", [DocumentPart("Doc"), TextPart("Why?")])
    assert item == (system, *history, asked, *turns[1:])
