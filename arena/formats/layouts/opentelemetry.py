"""Spans or events with OpenTelemetry's GenAI attributes. Each is one request to a model."""

from typing import Any

from arena.formats import plain
from arena.formats.chats.completions import is_cut_off
from arena.formats.chats.json_values import inside, parsed
from arena.formats.chats.messages import read_messages, read_reply
from arena.formats.json_cells import dig
from arena.formats.records import AnswerRecord, PromptRecord
from arena.formats.row import Row
from arena.messages.json_spelling import Numeral
from arena.util.names import column_key

NAME = "OpenTelemetry"
_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"


def has_input(row: Row) -> bool:
    return _with_attributes(row).has(_INPUT)


def has_answers(row: Row) -> bool:
    if row.reading.options.prompts_only or not has_input(row):
        return False
    return any(_with_attributes(one).has(_OUTPUT) for one in row.reading.sample)


def read_prompt(row: Row) -> list[PromptRecord]:
    span = _with_attributes(row)
    if not span.raw(_INPUT):
        return row.skip("A span with no messages")
    return plain.read_prompt(_as_plain(span))


def read_answers(row: Row) -> list[AnswerRecord]:
    """Each output message is a choice, and so a sample."""
    span = _with_attributes(row)
    if not span.raw(_INPUT):
        return row.skip("A span with no messages")
    outputs = parsed(span, span.raw(_OUTPUT), _OUTPUT)
    if not outputs:
        return row.skip("A request with no output")
    if not isinstance(outputs, list):
        raise row.error(f"{_OUTPUT} must be a list of messages.")
    asked = _as_plain(span)
    answers = []
    for output in outputs:
        reply = read_reply(span, output, _OUTPUT, asked.raw("prompt_messages"))
        [answer] = plain.read_answer(asked.filled(answer_messages=reply))
        answers.append(answer.cut_off_if(is_cut_off(output)))
    return answers


def _as_plain(span: Row) -> Row:
    model = span.raw("gen_ai.response.model") or span.raw("gen_ai.request.model")
    if model and not span.reading.options.model:
        span = span.filled(model=model)
    if "context" not in span.reading.options.columns:
        span = span.without("context")  # a span's own holds its ids
    return span.filled(
        prompt_messages=read_messages(span, span.raw(_INPUT), _INPUT),
        system=span.raw("gen_ai.system_instructions"),
        tools=span.raw("gen_ai.tool.definitions"),
    )


def _with_attributes(row: Row) -> Row:
    """Return the row with a cell for each attribute, wherever its exporter put them."""
    attributes = row.nested("attributes")
    if isinstance(attributes, list):
        with inside(row, "attributes"):
            attributes = _from_pairs(attributes)
    cells = {key.removeprefix("attributes."): cell for key, cell in row.cells.items()}
    if isinstance(attributes, dict):
        names = (name for name in attributes if name.startswith("gen_ai."))
        cells |= {column_key(name): attributes[name] for name in names}
    return row.with_cells(cells)


def _from_pairs(pairs: Any) -> dict[str, Any]:
    listed = pairs if isinstance(pairs, list) else []
    return {str(dig(pair, "key")): _from_any_value(dig(pair, "value")) for pair in listed}


def _from_any_value(value: Any) -> Any:
    """Unwrap a value of OTLP's JSON, which names the type of each."""
    if dig(value, "kvlistValue") is not None:
        return _from_pairs(dig(value, "kvlistValue", "values"))
    if dig(value, "arrayValue") is not None:
        values = dig(value, "arrayValue", "values")
        return list(map(_from_any_value, values)) if isinstance(values, list) else []
    if str(dig(value, "intValue")).removeprefix("-").isdecimal():
        return Numeral(value["intValue"])  # it writes whole numbers as text
    return next(iter(value.values()), None) if isinstance(value, dict) else value
