"""promptfoo's results. A competitor is a provider with a prompt template; an item is a test."""

from dataclasses import replace
from typing import Any

from arena.formats import plain
from arena.formats.chats.completions import is_cut_off
from arena.formats.chats.messages import read_if_chat, read_reply
from arena.formats.json_cells import dig, spelt_out
from arena.formats.reading import FileReading
from arena.formats.records import PromptMatch, Record
from arena.formats.row import Row
from arena.messages.parts import Messages

SCORES = "promptfoo"


def read_result(row: Row) -> list[Record]:
    if (output := dig(row.raw("response"), "output")) is None:
        return row.skip("A request that failed")
    test = row.part(row.raw("testCase"), "testCase")
    checks = test.items("assert")
    expected = [dig(one, "value") for one in checks if dig(one, "type") == "equals"]
    template = _template(row)
    provider = row.part(row.raw("provider"), "provider")
    name = row.reading.options.model or provider.name("label") or provider.required_name("id")
    prompt = _prompt(row, by_variables=bool(template))
    answered = row.without("prompt", "prompt_id").filled(
        model=f"{name} (prompt {template})" if template else name,
        prompt_id=row.raw("testIdx"),
        prompt=prompt,
        prompt_messages=read_if_chat(row, prompt, "prompt") or None,
        reference=spelt_out(dig(expected, 0)),
        answer=spelt_out(output),
        answer_messages=_calls(row, output) or None,
    )
    [answer] = plain.read_answer(answered, PromptMatch.TEXT)
    answer = replace(answer, is_cut_off=is_cut_off(row.raw("response")))
    reason = row.as_text(dig(row.raw("gradingResult"), "reason"), "gradingResult.reason")
    # A test that asserts nothing always passes, which says nothing of the answer.
    is_checked = bool(checks) or (not test.cells and reason not in ("", "No assertions"))
    value = plain.score_value(row, "score") if is_checked else None
    return [answer, plain.score_for(answer, value, SCORES, reason or "No assertions")]


def _calls(row: Row, output: Any) -> Messages:
    """Read an output that calls tools: a list of the calls, or a whole message if it has text."""
    if dig(output, 0, "function", "name"):
        output = {"tool_calls": output}
    if not dig(output, "tool_calls"):
        return ()
    return read_reply(row, output | {"role": "assistant"}, "response.output")


def _template(row: Row) -> int:
    """Its number from 1, or 0 if the run has only one."""
    templates, own = row.reading.once(_templates), _template_text(row)
    return templates.index(own) + 1 if len(templates) > 1 and own in templates else 0


def _templates(reading: FileReading) -> list[str]:
    places: dict[str, float] = {}
    for row in reading.rows_again():
        place = row.decimal("promptIdx") or 0
        places[_template_text(row)] = min(place, places.get(_template_text(row), place))
    return sorted(places, key=places.__getitem__)


def _template_text(row: Row) -> str:
    prompt = row.raw("prompt")
    return str(dig(prompt, "label") or dig(prompt, "display") or row.raw("promptId"))


def _prompt(row: Row, by_variables: bool) -> str:
    """Where templates compete, only the test's variables are common to all."""
    variables = row.raw("vars") or dig(row.raw("testCase"), "vars")
    if by_variables and isinstance(variables, dict) and variables:
        return "\n".join(f"{name}: {spelt_out(variables[name])}" for name in sorted(variables))
    if by_variables:
        return f"Test {row.name('testIdx')}"
    return spelt_out(dig(row.raw("prompt"), "raw"))
