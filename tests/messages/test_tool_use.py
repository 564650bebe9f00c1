import pytest

from arena.messages.parts import Citation, Message, TextPart, ToolCall, ToolResult
from arena.messages.tool_use import uniform_messages
from arena.text.json_text import MOST_LISTS


def as_shown(part):
    return uniform_messages((Message("tool", [part]),))[0].parts[0]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('{"a":1,"b":[1,\n  2],"c":{ }}', '{"a": 1, "b": [1, 2], "c": {}}'),
        (r'{"city":"K\u00f6ln \/ \ud83d\ude00"}', '{"city": "Köln / 😀"}'),
        (r'{"say":"a,b:  \"c\"\n"}', r'{"say": "a,b:  \"c\"\n"}'),
        ('{"eur":40,"eur":4000}', '{"eur": 40, "eur": 4000}'),
        (f"[1.10,1e400,-0,{'9' * 5000}]", f"[1.10, 1e400, -0, {'9' * 5000}]"),
        (r'["\uD800"]', r'["\ud800"]'),
        ('{"cut":  "o', '{"cut":  "o'),
        ("[ " * 5000 + "]" * 5000, "[ " * 5000 + "]" * 5000),
        (f"[{'[],' * MOST_LISTS}1]", f"[{'[],' * MOST_LISTS}1]"),
    ],
    ids=range(9),
)
def test_json_gets_one_spelling_and_keeps_its_meaning(written, shown):
    assert as_shown(ToolCall("f", written)).arguments == shown
    assert as_shown(ToolResult(written)).text == shown


@pytest.mark.parametrize(
    "text",
    [
        "Error: user not found",
        "ERROR",
        "Error 404 from the server",
        "Error executing tool search: timed out",
        "requests.exceptions.HTTPError: 500",
        "Traceback (most recent call last):\n  File",
        "fatal: not a git repository",
        "<tool_use_error>No such file</tool_use_error>",
        '"Error: no such order"',
        '{"error":"denied"}',
        '{"id": 1, "error": {"code": 3}}',
        '{"success":false}',
    ],
)
def test_a_result_that_reads_as_an_error_is_one(text):
    assert as_shown(ToolResult(text)).is_error


@pytest.mark.parametrize(
    "text",
    [
        "",
        "0 errors",
        "Errors: 0",
        "error: none",
        "Error handling in Python",
        "Error rate: 2%",
        "The log says Error: disk full",
        '{"error": null}',
        '{"error": ""}',
        '{"error": []}',
        '{"mean": 3.1, "error": 0.2}',
        '{"log": {"error": "old"}}',
    ],
)
def test_any_other_is_an_error_only_if_flagged(text):
    assert not as_shown(ToolResult(text)).is_error
    assert as_shown(ToolResult(text, is_error=True)).is_error


def test_a_cited_address_does_not_name_the_maker_of_the_search():
    def cited(address):
        text = f"So ([a]({address})). And more."
        citation = Citation(text.index(" And"), url=address)
        return (Message("assistant", [TextPart(text, (citation,))]),)

    tracked = cited("https://a.example/b?utm_source=openai")

    assert uniform_messages(tracked) == cited("https://a.example/b")
