"""What a load's files come to together: doubtful names, and who has answered what."""

from typing import Any

from django.db.models import Count, F, Q

from arena.arenas.models.arenas import Arena
from arena.arenas.models.loads import Load
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.queries import counts_as
from arena.formats.model_names import near_duplicates
from arena.formats.records import FileKind
from arena.util.names import quoted

MOST_LISTED = 50
MISSING_LISTED = 3


def similar_names(arena: Arena, loads: list[int]) -> list[str]:
    models = dict(arena.contestants.filter(merged_into=None).values_list("name", "load"))
    new = [name for name, load in models.items() if load in loads]
    return [
        f"{quoted(one)} and {quoted(other)} may be one model. If so, mend the file or merge them."
        for one, other in near_duplicates(new, models)[:MOST_LISTED]
    ]


def coverage(arena: Arena, loads: list[int], texts_to_come: int) -> dict[str, Any] | None:
    """As it will be once the loads are visible; None if they bring no answers to vote on."""
    if not Answer.objects.filter(load__in=loads, prompt__is_private=False).exists():
        return None
    usable = Answer.objects.filter(contestant__arena=arena, is_blank=False, is_withdrawn=False)
    usable = usable.filter(prompt__is_private=False)
    prompts = arena.prompts.filter(is_private=False).exclude(digest="")
    model = counts_as("contestant")
    answered = dict(usable.values_list(model).annotate(Count("prompt", distinct=True)))
    by_prompt = usable.values("prompt").annotate(models=Count(model, distinct=True))
    total, names = (
        prompts.count() + texts_to_come,
        dict(arena.contestants.values_list("pk", "name")),
    )

    def missing(pk: int) -> list[str]:
        own = usable.alias(model=model).filter(model=pk).values("prompt")
        lacking = prompts.exclude(pk__in=own).order_by("pk")[:MISSING_LISTED]
        return [_label(prompt)[:40] for prompt in lacking]

    fewest_first = sorted(answered, key=lambda pk: (answered[pk], names[pk]))
    return {
        "prompts": total,
        "by_two_or_more": by_prompt.filter(models__gte=2).count(),
        "by_all": by_prompt.filter(models=len(answered)).count(),
        "model_count": len(answered),
        "hints": [*_one_model_hint(loads, len(answered)), *_parted_hint(arena, loads)],
        "models": [
            {
                "model": names[pk],
                "answered": answered[pk],
                "missing": missing(pk) if total > answered[pk] > total / 2 else [],
            }
            for pk in fewest_first[:MOST_LISTED]
        ],
    }


def _label(prompt: Prompt) -> str:
    has_given_id = prompt.external_id not in ("", prompt.digest)
    return prompt.external_id if has_given_id else str(prompt)


def _one_model_hint(loads: list[int], model_count: int) -> list[str]:
    files = Load.objects.filter(pk__in=loads, kind=FileKind.ANSWERS)
    if model_count != 1 or files.count() < 2:
        return []
    return [
        "These files all name one model, so no answers meet. If each file is another version, "
        "leave out their column of models (--map model=), so that each has its file's name."
    ]


def _parted_hint(arena: Arena, loads: list[int]) -> list[str]:
    """Say so if logged conversations are separate prompts only for their later turns."""
    without_id = Q(external_id="") | Q(external_id=F("digest"))
    prompts = arena.prompts.filter(without_id, is_private=False)
    with_follow_ups = prompts.filter(load__in=loads).exclude(digest=F("opening_digest"))
    alike = prompts.filter(opening_digest__in=with_follow_ups.values("opening_digest"))
    openings = alike.values("opening_digest").annotate(
        prompts=Count("pk", distinct=True), models=Count("answers__contestant", distinct=True)
    )
    if not openings.filter(prompts__gt=1, models__gt=1).exists():
        return []
    return [
        "Some conversations open alike and then go on differently, so they are separate prompts. "
        "To compare them, give them the same prompt_id."
    ]
