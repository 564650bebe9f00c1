from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import BigIntegerField, Count, Q, QuerySet
from django.db.models.functions import Coalesce

from arena.arenas.models.arenas import Arena
from arena.arenas.models.contestants import Contestant
from arena.arenas.models.prompts import Answer, Prompt
from arena.messages.parts import Messages
from arena.util.errors import NotFound
from arena.util.names import tidy_name


@dataclass(frozen=True)
class Coverage:
    """What one model gave for one prompt."""

    usable: int
    blank: int


def contestants_of(arena: Arena) -> QuerySet[Contestant]:
    found = Contestant.objects.visible().filter(arena=arena)
    return found.select_related("merged_into").order_by("name")


def contestant_in(arena: Arena, pk: int) -> Contestant:
    if contestant := contestants_of(arena).filter(pk=pk).first():
        return contestant
    raise NotFound("There is no such model in this arena.")


def contestant_named(arena: Arena, name: str) -> Contestant | None:
    """By its name now or the one it was loaded under, even while that load is under way."""
    name = tidy_name(name)
    return arena.contestants.filter(Q(name=name) | Q(loaded_name=name)).first()


def canonical_contestants(arena: Arena) -> dict[int, Contestant]:
    """For each contestant's id, the contestant that it counts as."""
    return {contestant.pk: contestant.canonical for contestant in contestants_of(arena)}


def prompts_with_text(arena: Arena) -> QuerySet[Prompt]:
    """Less the private ones, and an eval's tasks, which are played and not answered."""
    prompts = Prompt.objects.visible().filter(arena=arena, task=None, is_private=False)
    return prompts.exclude(digest="").order_by("pk")


def stored_item(prompt_id: int) -> Messages:
    item: Messages = Prompt.objects.values_list("messages", flat=True).get(pk=prompt_id)
    return item


def answers_of(arena: Arena) -> QuerySet[Answer]:
    return Answer.objects.visible().filter(contestant__arena=arena, is_withdrawn=False)


def ordinary_answers(arena: Arena) -> QuerySet[Answer]:
    """Less the transcripts of evals, and the answers to private prompts."""
    return answers_of(arena).filter(prompt__task=None, prompt__is_private=False)


def answers_to_vote_on(arena: Arena) -> QuerySet[Answer]:
    """A transcript is among them only while its eval is put to a vote."""
    is_ordinary = Q(prompt__task=None, prompt__is_private=False) & ~Q(prompt__digest="")
    is_put_to_vote = Q(prompt__task__evaluation__is_put_to_vote=True)
    return answers_of(arena).filter(is_ordinary | is_put_to_vote, is_blank=False)


def prompts_answered(arena: Arena) -> dict[int, int]:
    """How many prompts each model has a usable answer to."""
    usable = ordinary_answers(arena).filter(is_blank=False)
    counts = usable.values_list(counts_as("contestant")).annotate(Count("prompt", distinct=True))
    return dict(counts)


def counts_as(contestant: str) -> Coalesce:
    """The id that the contestant in the named field counts under."""
    return Coalesce(f"{contestant}__merged_into", contestant, output_field=BigIntegerField())


def coverage(prompts: Iterable[Prompt]) -> dict[tuple[int, int], Coverage]:
    """By prompt and model."""
    answers = Answer.objects.visible().filter(prompt__in=prompts, is_withdrawn=False)
    cells = defaultdict[tuple[int, int], Counter[bool]](Counter)
    for prompt, model, blank in answers.values_list("prompt", counts_as("contestant"), "is_blank"):
        cells[prompt, model][blank] += 1
    return {cell: Coverage(usable=count[False], blank=count[True]) for cell, count in cells.items()}
