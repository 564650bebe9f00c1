"""A batch in OpenAI's layout. The output has no prompts, and joins its input on `custom_id`."""

from arena.formats import plain
from arena.formats.chats.completions import read_choices
from arena.formats.chats.context import with_columns
from arena.formats.chats.messages import read_messages
from arena.formats.reading import FileReading
from arena.formats.records import AnswerRecord, PromptMatch, PromptRecord
from arena.formats.row import BadRow, Row
from arena.messages.items import item_of
from arena.messages.parts import Messages
from arena.util.names import quoted

INPUT, OUTPUT = "OpenAI batch input", "OpenAI batch output"


def read_request(row: Row) -> list[PromptRecord]:
    """An output that is loaded later has only the id to go by, so it must then be kept."""
    prompt = row.filled(prompt_id=row.raw("custom_id"), prompt_messages=_item(row))
    return plain.read_prompt(
        prompt, PromptMatch.TEXT if row.reading.once(_has_output) else PromptMatch.BOTH
    )


def read_response(row: Row) -> list[AnswerRecord]:
    response, request = row.part(row.nested("response"), "response"), row.required_name("custom_id")
    body = response.part(response.raw("body"), "response.body")
    has_failed = row.raw("error") or body.raw("status") == "failed"
    if has_failed or not body.cells or response.identifier("status_code") not in ("", "200"):
        return row.skip("A request that failed")
    if not body.first_of("choices", "output"):
        raise row.error("the response holds no text. Only chats and completions can be loaded.")
    item = row.reading.once(_requests).get(request, ())
    if item is None:
        raise row.error(
            f"the input files give {quoted(request)} different prompts. Load each batch alone."
        )
    named = row.filled(
        model=row.reading.options.model or body.raw("model"),
        prompt_id=request,
        prompt_messages=item or None,
    )
    answers = []
    for choice in read_choices(row, response.raw("body"), "response.body", item):
        [answer] = plain.read_answer(
            named.filled(answer_messages=choice.messages), PromptMatch.TEXT
        )
        answers.append(answer.cut_off_if(choice.is_cut_off))
    return answers


def _item(row: Row) -> Messages:
    """Return all that the request gives its model. Any replies in it are fixed history."""
    body = row.part(row.nested("body"), "body")
    field = body.first_of("messages", "input", "prompt") or "messages"
    asked = body.raw(field)
    if not isinstance(asked, str):
        item = read_messages(row, asked, f"body.{field}")
    else:
        item = item_of([body.text(field)]) if asked.strip() else ()
    if body.raw("previous_response_id") or body.raw("conversation"):
        row.note("The request goes on from messages that are not in the file")
    named = body.filled(system=body.raw("instructions"), tools=body.raw("functions"))
    return with_columns(named, item) if item else ()


def _has_output(reading: FileReading) -> bool:
    return bool(reading.companions(OUTPUT, ""))


def _requests(reading: FileReading) -> dict[str, Messages | None]:
    """None for an id that means two things."""
    items: dict[str, Messages | None] = {}
    for rows in reading.companions(INPUT, ""):
        for row in rows:
            try:
                request, item = row.name("custom_id"), _item(row)
            except BadRow:  # the input file's own turn reports it
                continue
            items[request] = item if items.get(request, item) == item else None
    return items
