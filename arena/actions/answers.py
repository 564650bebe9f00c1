from collections.abc import Sequence
from typing import Any

from arena.formats.digests import text_digest
from arena.models import Answer, Ending
from arena.providers import Finish
from arena.text.identity import names_its_author
from arena.text.reasoning import final_answer
from arena.text.style import style_of_answer


def measured_answer(turns: Sequence[str], *names: str, **fields: Any) -> Answer:
    """Not yet saved. `names` are those that its author goes by."""
    shown = [final_answer(turn) for turn in turns]
    return Answer(
        turns=turns,
        digest=text_digest(turns),
        wording=text_digest(shown[0].split()),
        style=style_of_answer(turns),
        is_blank=not all(map(str.strip, shown)),
        names_author=any(names_its_author(turn, name) for turn in shown for name in names),
        **fields,
    )


def ending_of(finish: Finish | None) -> Ending:
    if finish == Finish.STOP:
        return Ending.COMPLETE
    return Ending.LENGTH if finish == Finish.LENGTH else Ending.CUT_OFF
