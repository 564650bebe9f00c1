"""Chat messages as turns."""

from dataclasses import dataclass
from typing import Any

from arena.formats.row import Row
from arena.util.names import quoted

_ASKING = {"user", "human", "prompter"}
_ANSWERING = {"assistant", "gpt", "model", "bot", "chatbot", "ai"}
_ASIDES = ("system", "developer", "tool", "function", "observation", "ipython", "environment")


@dataclass(frozen=True)
class Chat:
    prompts: list[str]
    answers: list[str]

    @property
    def answered(self) -> list[str]:
        """The prompts, less a last one that is still waiting."""
        return self.prompts[: len(self.answers) or None]


def read_chat(row: Row, messages: Any, field: str) -> Chat:
    """Messages that follow each other from one side are one turn."""
    if not isinstance(messages, list) or not all(isinstance(one, dict) for one in messages):
        raise row.error(f'{field} must be a list such as [{{"role": "user", "content": "…"}}].')
    turns: list[str] = []
    left_out = False
    for message in (row.part(one, field) for one in messages):
        role = (message.name("role") or message.name("from")).casefold()
        text = content_text(row, message.raw(message.first_of("content", "value", "text")), field)
        if role not in _ASKING and role not in _ANSWERING and not role.startswith(_ASIDES):
            raise row.error(
                f"a message in {field} has the role {quoted(role)}. Use user, assistant or system."
            )
        if role not in _ASKING and not (role in _ANSWERING and turns):
            left_out = left_out or bool(text.strip())
        elif (role in _ASKING) == (len(turns) % 2 == 0):
            turns.append(text)
        else:
            turns[-1] = "\n\n".join(filter(None, (turns[-1], text)))
    if left_out:
        row.note("System or tool message left out, as voters see only prompts and answers")
    return Chat(turns[0::2], turns[1::2])


def content_text(row: Row, content: Any, field: str) -> str:
    """A message's content: a text, a list of parts, or an object with the answer in it."""
    if isinstance(content, dict) and content.keys() & {"answer", "content"}:
        answer = row.as_text(content.get("answer", content.get("content")), field)
        return _thinking(row.as_text(content.get("thought"), field)) + answer
    if not isinstance(content, list):
        return row.as_text(content, field)
    reasoning, shown = [], []
    for part in content:
        if not isinstance(part, dict):
            shown.append(row.as_text(part, field))
        elif (kind := row.as_text(part.get("type"), field)) in ("reasoning", "thinking"):
            reasoning.append("" if part.get("redacted") else row.as_text(part.get(kind), field))
        elif part.get("text") is not None:
            shown.append(row.as_text(part["text"], field))
        else:
            row.note(f"A part of type {quoted(kind)} is shown only as a placeholder")
            shown.append(f"[{kind or 'attachment'}]")
    return _thinking("\n".join(reasoning)) + "\n".join(shown)


def _thinking(text: str) -> str:
    return f"<think>{text}</think>\n" if text.strip() else ""


def with_options(row: Row, question: str, options: list[Any]) -> str:
    """A multiple-choice question as its reader needs it."""
    if len(options) > 26:
        raise row.error(f"there are {len(options)} options, and only 26 letters for them.")
    lines = (
        f"{letter(place)}. {row.as_text(one, 'an option')}" for place, one in enumerate(options)
    )
    return "\n\n".join(filter(None, (question, "\n".join(lines))))


def letter(place: int) -> str:
    return chr(ord("A") + place)
