"""The prompts that a rubric's criteria belong to."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet

from arena.arenas.models.arenas import Arena
from arena.arenas.models.prompts import Prompt
from arena.arenas.queries import prompts_with_text
from arena.messages.items import questions_of
from arena.rubrics.criteria import criteria_of
from arena.rubrics.models import Rubric
from arena.util.errors import NotFound, UserError
from arena.util.names import quoted


class PromptFinder:
    def __init__(self, arena: Arena) -> None:
        self._by_id = defaultdict[str, list[tuple[int, str]]](list)
        self._by_text = defaultdict[str, list[tuple[int, str]]](list)
        rows = prompts_with_text(arena).values_list("pk", "prompt_set", "external_id", "messages")
        for pk, prompt_set, external_id, item in rows.iterator():
            self._by_id[external_id].append((pk, prompt_set))
            self._by_text[_lines(questions_of(item)[0])].append((pk, prompt_set))

    def find(self, ids: Sequence[str], prompt_set: str = "", text: str = "") -> int | None:
        """By the first of the ids that is known, or else by its text. None if neither is given."""
        if not ids and not text:
            return None
        for found in [self._by_id[one] for one in ids] or [self._by_text[_lines(text)]]:
            if len(fitting := [pk for pk, its in found if prompt_set in ("", its)]) == 1:
                return fitting[0]
            if fitting:
                raise UserError(
                    f"{len(fitting)} prompts match {quoted(ids[0] if ids else text)}. "
                    "Give both its prompt_id and its prompt_set."
                )
        raise NotFound(
            f"This arena has no prompt {quoted(ids[0] if ids else text)}. Load it first, or pass "
            "over a file's unknown prompts (--skip-unknown)."
        )


def _lines(text: str) -> str:
    return "\n".join(text.strip().splitlines())


def prompt_in(arena: Arena, pk: int) -> Prompt:
    if prompt := prompts_with_text(arena).filter(pk=pk).first():
        return prompt
    raise NotFound("There is no such prompt in this arena.")


def prompts_with_own_criteria(rubric: Rubric) -> QuerySet[Prompt]:
    return prompts_with_text(rubric.arena).filter(pk__in=criteria_of(rubric).values("prompt"))


def prompts_covered(rubric: Rubric) -> QuerySet[Prompt]:
    if criteria_of(rubric).filter(prompt=None).exists():
        return prompts_with_text(rubric.arena)
    return prompts_with_own_criteria(rubric)
