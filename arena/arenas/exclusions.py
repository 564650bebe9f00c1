from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from arena.arenas.models.arenas import Arena
from arena.arenas.models.exclusions import Exclusion, ExclusionDecision


@dataclass(frozen=True)
class Excluded:
    """By their ids, the decision that excludes each."""

    voters: dict[int, int]
    prompts: dict[int, int]
    answers: dict[int, int]

    def decision_on(self, voter: int, prompt: int, answer_a: int, answer_b: int) -> int | None:
        """Return the decision that leaves out such a vote, if there is one."""
        by_answer = self.answers.get(answer_a) or self.answers.get(answer_b)
        return self.voters.get(voter) or self.prompts.get(prompt) or by_answer


def exclusions_in(arena: Arena) -> QuerySet[Exclusion]:
    """Those in force."""
    return Exclusion.objects.filter(decision__arena=arena, lifted_by=None)


def excluded_in(arena: Arena) -> Excluded:
    rows = list(exclusions_in(arena).values_list("voter", "prompt", "answer", "decision"))
    return Excluded(
        {voter: decision for voter, _, _, decision in rows if voter},
        {prompt: decision for _, prompt, _, decision in rows if prompt},
        {answer: decision for _, _, answer, decision in rows if answer},
    )


def is_on_excluded_answer(arena: Arena, side_a: str = "answer_a", side_b: str = "answer_b") -> Q:
    """Match the rows that have an excluded answer in either of these fields."""
    excluded = exclusions_in(arena).exclude(answer=None).values("answer")
    return Q(**{f"{side_a}__in": excluded}) | Q(**{f"{side_b}__in": excluded})


def decisions_of(arena: Arena) -> QuerySet[ExclusionDecision]:
    """Newest first, each with how many of its exclusions are `in_force`."""
    in_force = Count("exclusions", filter=Q(exclusions__lifted_by=None))
    return arena.decisions.annotate(in_force=in_force).order_by("-pk")
