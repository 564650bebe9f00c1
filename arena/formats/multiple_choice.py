"""Multiple-choice questions as text."""

from typing import Any

from arena.formats.row import Row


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
