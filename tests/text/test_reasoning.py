import pytest

from arena.text.reasoning import final_answer


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Let me count.</think>Seven.", "Seven."),
        ("\n<think>Let me count.</think>\n\nSeven.", "Seven."),
        ("<think>Let me count", ""),
    ],
)
def test_reasoning_is_set_aside(text, answer):
    assert final_answer(text) == answer


@pytest.mark.parametrize(
    "text",
    [
        "  Seven. ",
        "Close it with `</think>`.",
        "Wrap it in <think> and </think>.",
        "```\n</think>\n```",
    ],
)
def test_other_answers_are_untouched(text):
    assert final_answer(text) == text
