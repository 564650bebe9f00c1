"""Items and answers as cells of the plain columns, which `plain_messages` reads back the same."""

from collections.abc import Sequence

from arena.formats.writer import ExportRow
from arena.messages.answers import answer_of, written_texts
from arena.messages.items import item_of, questions_of
from arena.messages.parts import Messages
from arena.messages.serialize import to_json


def turn_cells(field: str, turns: Sequence[str]) -> ExportRow:
    several = list(turns) if len(turns) > 1 else None
    return {field: turns[0] if turns else None, f"{field}_turns": several}


def item_cells(item: Messages) -> ExportRow:
    """The messages are written only if the texts are not the whole item."""
    texts = questions_of(item)
    whole = None if item == item_of(texts) else to_json(item)
    return turn_cells("prompt", texts) | {"prompt_messages": whole}


def answer_cells(field: str, answer: Messages, opening: Messages) -> ExportRow:
    """The messages are written only if the texts are not the whole answer."""
    texts = written_texts(answer)
    # Beside a vote, an empty cell would be read as no answer at all.
    is_whole = answer == answer_of(texts) and (texts != [""] or field == "answer")
    return turn_cells(field, texts) | {
        f"{field}_messages": None if is_whole else to_json(answer),
        f"{field}_opening": to_json(opening) or None,
    }
