from arena.messages.answers import answer_of
from arena.messages.items import item_of
from arena.messages.parts import DocumentPart, Message, TextPart, ToolDefinition
from arena.messages.shared_item import OwnMessages, shared_item
from tests.support.stored_agents import agent_opening

SYSTEM = Message("system", "Be brief.")


def log(*texts):
    return tuple(Message(("assistant", "user")[at % 2], text) for at, text in enumerate(texts))


def test_a_scripted_item_stays_whole_though_nobody_answered_all_of_it():
    item = item_of(["one", "two"])

    assert shared_item(item, []) == item
    assert shared_item(item, [OwnMessages(answer_of(["yes"]), ())]) == item


def test_a_models_own_system_parts_and_documents_are_left_out():
    answers = [OwnMessages((), ()), OwnMessages((), agent_opening("Q"))]
    question = Message("user", [DocumentPart("Within 30 days.", "Policy"), TextPart("Refund me.")])

    assert shared_item(agent_opening("P"), answers) == (SYSTEM, question)


def test_the_order_of_tools_makes_no_difference():
    tools, question = [ToolDefinition("a"), ToolDefinition("b")], Message("user", "Go.")
    item, other = ((Message("system", one), question) for one in (tools, tools[::-1]))

    assert shared_item(item, [OwnMessages((), ()), OwnMessages((), other)]) == item


def test_logged_conversations_are_shared_until_they_diverge():
    item = (SYSTEM, *item_of(["one", "two", "three"]))
    first = OwnMessages(log("a", "two", "b", "three", "c", "STOP"), ())

    def shared_with(answer, opening=()):
        return shared_item(item, [first, OwnMessages(answer, opening)])

    assert shared_with(log("x", "two", "y", "three", "z", "STOP")) == item
    assert shared_with(log("x", "two", "y", "other", "z")) == item[:4]
    assert shared_with(log("x")) == item[:2]
    assert shared_with(log("x", "two", "y"), (SYSTEM, Message("user", "other"))) == (SYSTEM,)
