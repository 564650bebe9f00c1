"""Which text of an answer a grader gets, with which reference and question."""

from arena.evals import Task
from arena.evals.scorecards.marking import tasks_of
from arena.messages.answers import joined_replies
from arena.messages.items import item_of
from arena.messages.parts import DocumentPart, Message, TextPart, ToolCall, ToolResult

CHOICE = "Which?\nA. x\nB. y\nC. z"
LOOKING = (
    Message("assistant", [TextPart("A, I think. Let me look."), ToolCall("look", id="1")]),
    Message("tool", [ToolResult("C", "1")]),
)


def said(text):
    return Message("assistant", text)


def test_each_turn_is_graded_on_its_final_text():
    answer = joined_replies([(*LOOKING, said("B")), LOOKING])

    assert tasks_of(item_of(["one", "two"]), ["B", "C"], answer) == [
        Task("B", ("B",), "one"),
        Task("A, I think. Let me look.", ("C",), "two"),
    ]


def test_a_logs_only_reference_is_for_its_last_text_and_the_options_are_found():
    item = item_of([CHOICE, "Sure?", "Thanks."])
    call = Message("assistant", [ToolCall("hang_up")])
    log = (
        said("A"),
        Message("user", "Sure?"),
        *LOOKING,
        said("B"),
        Message("user", "Thanks."),
        call,
    )

    assert tasks_of(item, ["B"], log) == [Task("B", ("B",), CHOICE)]
    assert [task.answer for task in tasks_of(item, ["A", "B"], log)] == ["A", "B"]


def test_the_question_is_the_models_own_and_not_an_example_or_a_document():
    history = Message("user", "Example?\nA. x\nB. y"), said("A")
    opening = (*history, Message("user", [DocumentPart("A. one\nB. two"), TextPart(CHOICE)]))

    [task] = tasks_of(item_of(["Another"]), ["B"], (said("B"),), opening=opening)

    assert task.prompt == CHOICE
