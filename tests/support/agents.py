"""Conversations with tools and documents, built as messages."""

import json

from arena.messages.parts import Message, Messages, ToolCall, ToolResult

ASKED = (Message("user", "Refund order A-17."),)


def step(name: str, arguments: str, result: str) -> Messages:
    """A call and its result, as two messages."""
    return (
        Message("assistant", [ToolCall(name, arguments, "call_x")]),
        Message("tool", [ToolResult(result, "call_x")]),
    )


def said(text: str) -> Messages:
    return (Message("assistant", text),)


def large_answers(size: int = 1_000_000, author: str = "P") -> dict[str, Messages]:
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
            Message("user" if number % 2 else "assistant", f"{formulas}\n{author} {number}")
            for number in range(size // 2000)
        ),
        "nested JSON": step("tree", "{}", f"[{','.join([nested] * (size // 800))}]"),
        "JSON nested too deeply": step("tree", "{}", "[" * (size // 2) + "]" * (size // 2)),
    }


def refund_rows(result='{"error":"denied"}', tool="refund"):
    """Two agents in OpenAI's form, each with its own system prompt. Q refunds the wrong order."""

    def row(model, system, arguments, result, answer):
        call = {"id": "call_9Zx", "function": {"name": tool, "arguments": arguments}}
        messages = [
            {"role": "system", "content": system},
            {"role": "user", "content": "Refund order A-17."},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "call_9Zx", "content": result},
            {"role": "assistant", "content": answer},
        ]
        return {"model": model, "prompt_id": "t1", "messages": messages}

    good_news = "**Good news!** Your refund has been issued."
    return [
        row("P", "Be careful.", '{"order":"A-17","eur":40}', "ok", "Your refund is on its way."),
        row("Q", "Be generous.", '{"order":"B-99","eur":4000}', result, good_news),
    ]
