"""Conversations with tools and documents, built as messages."""

import json

from arena.messages.parts import Message, ToolCall, ToolResult

ASKED = (Message("user", "Refund order A-17."),)


def step(name, arguments, result):
    """A call and its result, as two messages."""
    return (
        Message("assistant", [ToolCall(name, arguments, "call_x")]),
        Message("tool", [ToolResult(result, "call_x")]),
    )


def said(text):
    return (Message("assistant", text),)


def large_answers(size=1_000_000):
    """Answers of about `size` characters that are costly to show, each in its own way."""
    orders = [{"id": number, "items": [{"sku": "A-1", "eur": 1.5}]} for number in range(size // 56)]
    nested = "[" * 400 + "1" + "]" * 400
    calls = range(size // 500)
    formulas = "- **Step** $x^2$ and `code` in a [link](https://example.org)\n" * 32
    return {
        "one huge result": step("orders", "{}", json.dumps(orders)),
        "small calls": tuple(
            message
            for number in calls
            for message in step("order", json.dumps({"id": number}), json.dumps(orders[:9]))
        ),
        "Markdown messages": tuple(
            Message("user" if number % 2 else "assistant", f"{formulas}\nMessage {number}")
            for number in range(size // 2000)
        ),
        "nested JSON": step("tree", "{}", f"[{','.join([nested] * (size // 800))}]"),
        "JSON nested too deeply": step("tree", "{}", "[" * (size // 2) + "]" * (size // 2)),
    }
