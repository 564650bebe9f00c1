"""The column `system`, which holds a system prompt, or in translation and summarisation a model."""

import re
from collections.abc import Iterable

from arena.formats.questions import Choice, FileQuestion
from arena.formats.reading import FileReading
from arena.util.names import quoted

_SENTENCE = re.compile(r"\Ayou\s|\n|[。！？]|\S\s+\S+[.!?]\Z|(?:\S+\s+){7}", re.IGNORECASE)


def holds_system_prompts(cells: Iterable[object]) -> bool:
    """Tell whether some of these cells could not be a model's name."""
    return any(
        isinstance(cell, list | dict) or bool(_SENTENCE.search(str(cell).strip()[:300]))
        for cell in cells
    )


def check_system_column(reading: FileReading) -> None:
    """Ask what the column holds, if it may name the models of a file that names no others."""
    # Beside a whole chat, this is Anthropic's name for the system prompt.
    rows = (row for row in reading.sample if not row.first_of("messages", "conversations"))
    cells = [row.raw("system") for row in rows if row.raw("system")]
    if not cells or "system" in reading.options.columns or holds_system_prompts(cells):
        return
    if reading.options.model:
        reading.listener.advise(
            "The column system is read as the system prompt. If it names the model, read it so, "
            "and give no other name (--map model=system)."
        )
        return
    reading.listener.ask(
        FileQuestion(
            f"The column system holds {quoted(cells[0])}. Is that the model or its system prompt?",
            Choice("The model's name", {"columns": {"model": "system"}}),
            Choice("The system prompt", {"columns": {"system": "system"}}),
        )
    )
