"""promptfoo's results. A competitor is a provider with a prompt template; an item is a test."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

from arena.formats import plain
from arena.formats.chats.completions import is_cut_off
from arena.formats.chats.messages import read_if_chat, read_reply
from arena.formats.json_cells import dig, spelt_out
from arena.formats.reading import FileReading
from arena.formats.records import PromptMatch, Record
from arena.formats.row import BadRow, Row
from arena.messages.parts import Messages

SCORES = "promptfoo"
_ERROR = "2"  # the failureReason of a test that broke, as against one that failed an assertion
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def read_result(row: Row) -> list[Record]:
    output = dig(row.raw("response"), "output")
    if output is None or dig(row.raw("response"), "error"):
        return row.skip("A request that failed")
    test = row.part(row.raw("testCase"), "testCase")
    checks = test.items("assert")
    prompt = _prompt(row, by_variables=bool(_template(row)))
    answered = row.without("prompt", "prompt_id").filled(
        model=_model(row),
        prompt_id=row.raw("testIdx"),
        prompt=prompt,
        prompt_messages=read_if_chat(row, prompt, "prompt") or None,
        reference=_reference(row, checks),
        answer=spelt_out(output),
        answer_messages=_calls(row, output) or None,
    )
    [answer] = plain.read_answer(answered, PromptMatch.TEXT)
    answer = answer.cut_off_if(is_cut_off(row.raw("response")))
    if error := _grading_error(row):
        row.discount("The score of a test whose grader failed")
        return [answer, plain.score_for(answer, None, SCORES, error)]
    reason = row.as_text(dig(row.raw("gradingResult"), "reason"), "gradingResult.reason")
    # A test that asserts nothing always passes, which says nothing of the answer.
    is_checked = bool(checks) or (not test.cells and reason not in ("", "No assertions"))
    value = plain.score_value(row, "score") if is_checked else None
    return [answer, plain.score_for(answer, value, SCORES, reason or "No assertions")]


def _grading_error(row: Row) -> str:
    """promptfoo writes a score of 0 where a grader crashed or gave no verdict."""
    grading = row.part(row.raw("gradingResult"), "gradingResult")
    if row.identifier("failureReason") == _ERROR or (row.raw("error") and not grading.cells):
        return row.text("error") or "The grader failed."
    for result in [grading.cells, *grading.items("componentResults")]:
        if dig(result, "metadata", "graderError") is True:
            return row.as_text(dig(result, "reason"), "reason") or "The grader failed."
    return ""


def _reference(row: Row, checks: list[Any]) -> str:
    """Return what the output must equal. The log has that as a template, or as a file's name."""
    expected = [dig(one, "value") for one in checks if dig(one, "type") == "equals"]
    template, variables = spelt_out(dig(expected, 0)), _variables(row)
    needs_more = re.search(r"\{[{%]", _VARIABLE.sub("", template)) and isinstance(expected[0], str)
    lacks_variables = not variables.keys() >= set(_VARIABLE.findall(template))
    if needs_more or lacks_variables or template.startswith("file://"):
        row.note("An expected value that is not in the file is left out")
        return ""
    return _VARIABLE.sub(lambda found: spelt_out(variables[found[1]]), template)


def _model(row: Row) -> str:
    """Name the provider, and whatever else tells its column of promptfoo's table from others."""
    name, details = _provider(row), []
    columns = row.reading.once(_columns)[name, _template_text(row)]
    if place := sum(one < _column(row) for one in columns):
        details.append(f"configuration {place + 1}")
        row.note("Two providers have one name, so the later is numbered")
    if template := _template(row):
        details.append(f"prompt {template}")
    return f"{name} ({', '.join(details)})" if details else name


def _provider(row: Row) -> str:
    provider = row.part(row.raw("provider"), "provider")
    return row.reading.options.model or provider.name("label") or provider.required_name("id")


def _column(row: Row) -> float:
    return row.decimal("promptIdx") or 0


def _columns(reading: FileReading) -> defaultdict[tuple[str, str], set[float]]:
    """Return the columns of each provider's name and template."""
    columns = defaultdict[tuple[str, str], set[float]](set)
    for row in reading.rows_again():
        with suppress(BadRow):  # the pass that counts reports it
            columns[_provider(row), _template_text(row)].add(_column(row))
    return columns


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
    places = [(min(found), template) for (_, template), found in reading.once(_columns).items()]
    places.sort(key=lambda place: place[0])
    return list(dict.fromkeys(template for _, template in places))


def _template_text(row: Row) -> str:
    prompt = row.raw("prompt")
    return str(dig(prompt, "label") or dig(prompt, "display") or row.raw("promptId"))


def _variables(row: Row) -> dict[str, Any]:
    variables = row.raw("vars") or dig(row.raw("testCase"), "vars")
    return variables if isinstance(variables, dict) else {}


def _prompt(row: Row, by_variables: bool) -> str:
    """Where templates compete, only the test's variables are common to all."""
    variables = _variables(row)
    if by_variables and variables:
        return "\n".join(f"{name}: {spelt_out(variables[name])}" for name in sorted(variables))
    if by_variables:
        return f"Test {row.name('testIdx')}"
    return spelt_out(dig(row.raw("prompt"), "raw"))
