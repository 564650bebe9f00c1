"""A batch in OpenAI's layout. The output has no prompts, and joins its input on `custom_id`."""

from typing import Any

from arena.formats import plain
from arena.formats.json_cells import dig
from arena.formats.multiple_choice import Chat, content_text, read_chat
from arena.formats.reading import FileReading
from arena.formats.records import AnswerRecord, PromptMatch, PromptRecord
from arena.formats.row import BadRow, Row
from arena.util.names import quoted

INPUT, OUTPUT = "OpenAI batch input", "OpenAI batch output"


def read_request(row: Row) -> list[PromptRecord]:
    """An output that is loaded later has only the id to go by, so it must then be kept."""
    prompt = row.filled(prompt_id=row.raw("custom_id"), prompt_turns=_chat(row).prompts)
    return plain.read_prompt(
        prompt, PromptMatch.TEXT if row.reading.once(_has_output) else PromptMatch.BOTH
    )


def read_response(row: Row) -> list[AnswerRecord]:
    response, request = row.part(row.nested("response"), "response"), row.required_name("custom_id")
    body = response.part(response.raw("body"), "response.body")
    if row.raw("error") or not body.cells or response.identifier("status_code") not in ("", "200"):
        return row.skip("A request that failed")
    requests = row.reading.once(_requests)
    chat = requests.get(request, Chat([], []))
    if chat is None:
        raise row.error(
            f"the input files give {quoted(request)} different prompts. Load each batch alone."
        )
    named = row.filled(
        model=row.reading.options.model or body.raw("model"),
        prompt_id=request,
        prompt_turns=chat.prompts,
    )
    earlier = chat.answers[: len(chat.prompts) - 1]
    return [
        plain.read_answer(named.filled(answer_turns=[*earlier, text]), PromptMatch.TEXT)[0]
        for text in _texts(body)
    ]


def _texts(body: Row) -> list[str]:
    """A text per choice; or the one text of the Responses API."""
    if body.has("choices"):
        contents = (
            dig(one, "message", "content") or dig(one, "message", "refusal") or dig(one, "text")
            for one in body.items("choices")
        )
        return [content_text(body, one, "the answer") for one in contents] or [""]
    if not body.has("output"):
        raise body.error("the response holds no text. Only chats and completions can be loaded.")
    messages = (one for one in body.items("output") if dig(one, "type") == "message")
    return ["\n".join(content_text(body, one.get("content"), "the answer") for one in messages)]


def _chat(row: Row) -> Chat:
    body = row.part(row.nested("body"), "body")
    asked: Any = body.raw(body.first_of("messages", "input", "prompt"))
    return (
        Chat([body.as_text(asked, "")], [])
        if isinstance(asked, str)
        else read_chat(row, asked, "body.messages")
    )


def _has_output(reading: FileReading) -> bool:
    return bool(reading.companions(OUTPUT, ""))


def _requests(reading: FileReading) -> dict[str, Chat | None]:
    """None for an id that means two things."""
    chats: dict[str, Chat | None] = {}
    for rows in reading.companions(INPUT, ""):
        for row in rows:
            try:
                request, chat = row.name("custom_id"), _chat(row)
            except BadRow:  # the input file's own turn reports it
                continue
            chats[request] = chat if chats.get(request, chat) == chat else None
    return chats
