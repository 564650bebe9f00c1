"""Looking up stored answers a batch at a time, without their texts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import BooleanField, ExpressionWrapper, F, Q

from arena.arenas.models.prompts import Answer
from arena.db.bulk import LOOKUP_SIZE
from arena.imports.writers.matches import OwnAnswer
from arena.messages.answers import answer_digest
from arena.messages.parts import Messages
from arena.util.batches import batches

Slot = tuple[int, int]  # a prompt and a contestant
_HAS_OPENING = ExpressionWrapper(~Q(opening=[]), BooleanField())
_KNOWN = ("pk", "sample", "load", "digest", "is_blank", "is_withdrawn", _HAS_OPENING)


@dataclass(slots=True)
class KnownAnswer:
    """An answer without its text."""

    pk: int
    sample: int
    load_id: int | None
    digest: str
    is_blank: bool
    is_withdrawn: bool = False
    has_opening: bool = False


def stored_answers(slots: Iterable[Slot]) -> defaultdict[Slot, list[KnownAnswer]]:
    """Return each slot's answers, oldest first."""
    stored = defaultdict[Slot, list[KnownAnswer]](list)
    for part in batches(sorted(set(slots)), LOOKUP_SIZE // 2):
        prompts, models = map(set, zip(*part, strict=True))
        # The sum keeps SQLite from the index by model, in which it would read all their answers.
        answers = Answer.objects.alias(model=F("contestant") + 0)
        found, here = answers.filter(prompt__in=prompts, model__in=models), set(part)
        for prompt, model, *values in sorted(found.values_list("prompt", "contestant", *_KNOWN)):
            if (prompt, model) in here:
                stored[prompt, model].append(KnownAnswer(*values))
    return stored


def equal_answers(
    siblings: list[KnownAnswer], answer: OwnAnswer, withdrawn: bool = False
) -> list[KnownAnswer]:
    """Look among the answers that stand, or else among the withdrawn ones."""
    among = [one for one in siblings if one.is_withdrawn == withdrawn]
    equal = [one for one in among if one.digest == answer.digest]
    if equal or not answer.takes_any_opening:
        return equal
    with_openings = (one for one in among if one.has_opening or answer.opening)
    return [one for one in with_openings if _has_messages(one, answer.messages)]


def _has_messages(known: KnownAnswer, messages: Messages) -> bool:
    openings = Answer.objects.values_list("opening", flat=True)
    opening = openings.get(pk=known.pk) if known.has_opening else ()
    return known.digest == answer_digest(messages, opening)
