"""The votes of some files as whole columns, for rating."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from arena.formats.reader import DataFile
from arena.formats.reading import Lenient, RowListener
from arena.formats.records import AnswerRecord, FileKind, PromptFields
from arena.formats.same_vote.files import distinct_batches
from arena.formats.vote_batch import VoteBatch
from arena.messages.answers import final_texts
from arena.messages.items import turns_given
from arena.messages.parts import Messages
from arena.text.style import style_of_texts
from ratings.arrays import Ints
from ratings.numbering import Coded, Places

# The fields of `VoteRecord` that bear on a board.
RATED = (
    *("model_a", "model_b", "outcome", "prompt", "voter", "time", "weight", "share_a"),
    *("source", "source_kind", "excluded", "blind", "aspect", "ranking"),
)
_STYLES = ("style_a", "style_b")


def read_table(listeners: Mapping[DataFile, RowListener], style: bool = False) -> dict[str, Coded]:
    """Return a column for each of `RATED`, and one with each vote's file.

    With `style` there are also style_a and style_b, which are None for a vote without answers.
    """
    styles = _Styles(next(iter(listeners)).beside) if style else None
    places = defaultdict[str, Places](Places)
    codes: dict[str, list[Ints]] = {
        name: [np.empty(0, np.int32)] for name in ("file", *RATED, *(_STYLES if style else ()))
    }
    for file, batch in distinct_batches(listeners):
        columns = {name: batch[name] for name in RATED}
        columns["file"] = Coded([file], np.zeros(len(batch), np.int32))
        if styles:
            columns |= {f"style_{side}": styles.of(batch, side) for side in "ab"}
        for name, column in columns.items():
            codes[name].append(column.spread(places[name].of(column.values)))
    return {name: Coded(list(places[name]), np.concatenate(codes.pop(name))) for name in [*codes]}


class _Styles:
    """A vote that came without its answers takes the model's answer to the prompt from the other
    files, if they have just one."""

    def __init__(self, files: Sequence[DataFile]) -> None:
        self._only: dict[tuple[str, str, str], tuple[int, ...] | None] = {}
        for file in files:
            for one in file.records(Lenient()) if file.kind == FileKind.ANSWERS else []:
                if isinstance(one, AnswerRecord) and one.prompt.prompt_id:
                    slot = one.prompt.prompt_set, one.prompt.prompt_id, one.model
                    style = _style_of(one.prompt, one.opening, one.messages)
                    self._only[slot] = None if slot in self._only else style

    def of(self, batch: VoteBatch, side: str) -> Coded:
        names = "prompt", f"model_{side}", f"opening_{side}", f"answer_{side}"
        columns = [batch[name] for name in names]
        return Coded.together(columns, len(batch)).map(lambda cells: self._of_one(*cells))

    def _of_one(
        self, prompt: PromptFields | None, model: str, opening: Messages, answer: Messages
    ) -> tuple[int, ...] | None:
        if answer or prompt is None:
            return _style_of(prompt, opening, answer) if answer else None
        return self._only.get((prompt.prompt_set, prompt.prompt_id, model))


def _style_of(prompt: PromptFields | None, opening: Messages, answer: Messages) -> tuple[int, ...]:
    """As in an arena, a log's style includes the turns that its model was given."""
    given = turns_given(prompt.messages, opening) if prompt else ()
    return style_of_texts(final_texts((*given, *answer)))
