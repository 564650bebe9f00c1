"""How many prompts, voters and votes a study needs to detect a gap."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from math import ceil, comb, log
from numbers import Integral
from typing import Any

from ratings.errors import InvalidVotes
from ratings.power import (
    LEAST_GAP,
    LEAST_POWER,
    MOST_GAP,
    MOST_POWER,
    Layout,
    Noise,
    Sharing,
    chance_of_detecting,
    check_between,
    smallest_gap,
)
from ratings.strengths import SETTLED_VOTES
from ratings.votes import MAX_MODELS

__all__ = ["Noise", "Plan", "detectable_gap", "plan", "power_of"]

USUAL_NOISE = Noise()
# Where voters are not limited, a plan asks for at least this many, and at most this much of each.
USUAL_VOTERS, USUAL_QUOTA = 10, 30
# Further voters are not called on for fewer votes each than this.
LEAST_QUOTA = 10
# Further votes on one item add next to nothing.
MOST_OVERLAP = 20
MOST_VOTES = 10**12
# Where votes could go on for ever and still not be enough, a plan stops this close to their limit.
NEAR_ENOUGH = 1.05


@dataclass(frozen=True)
class Plan:
    prompts: int
    voters: int
    quota: int
    overlap: int
    votes: int
    power: float
    is_enough: bool  # if not, this is the best plan within the limits
    limit: str  # what to raise first: "prompts", "voters", "votes" (the quota), or ""
    smallest_gap: float | None  # that it detects with the power asked for


@dataclass(frozen=True)
class Design:
    models: int
    prompts: int
    voters: int
    quota: int
    overlap: int

    @property
    def items(self) -> int:
        return self.prompts * comb(self.models, 2)

    @property
    def votes(self) -> int:
        return min(self.voters * self.quota, self.items * min(self.overlap, self.voters))

    def power(self, gap: float, noise: Noise) -> float:
        """Whether the voters come together or in turn, whichever is worse."""
        layouts = {self._together(), self._in_turn()}
        return min(chance_of_detecting(gap, layout, noise) for layout in layouts)

    def smallest_gap(self, power: float, noise: Noise) -> float | None:
        return smallest_gap(lambda gap: self.power(gap, noise), power)

    def _together(self) -> Layout:
        overlap = min(self.overlap, self.voters)
        each = max(self.votes / self.voters, 1)
        return self._layout(self.votes, overlap, each)

    def _in_turn(self) -> Layout:
        """Each `overlap` voters take the same run of items, and the last may find few left."""
        teams, spare = divmod(self.voters, self.overlap)
        full = min(teams, self.items // self.quota)
        last = self.overlap if full < teams else spare
        runs = [  # how many, of how many voters, on how many items
            (full, self.overlap, self.quota),
            (1, last, min(self.quota, self.items - full * self.quota)),
        ]
        votes = sum(count * team * items for count, team, items in runs)
        overlap = sum(count * team**2 * items for count, team, items in runs) / votes
        each = sum(count * team * items**2 for count, team, items in runs) / votes
        return self._layout(votes, overlap, each)

    def _layout(self, votes: int, overlap: float, each: float) -> Layout:
        """For a vote whose item has `overlap` votes, and whose voter casts `each`."""
        models, pairs = self.models, comb(self.models, 2)
        rounds, extra = divmod(per_prompt := votes / overlap / self.prompts, 1)
        other_items = rounds * (rounds - 1 + 2 * extra) / per_prompt  # on a vote's prompt
        # Another pair has a model in common with this one 4 times in models + 1.
        on_others = overlap * other_items / (models + 1)
        per_model = 2 * votes / models
        return Layout(
            models,
            votes,
            Sharing(overlap - 1 + on_others, max(per_model / (overlap + 2 * on_others), 1)),
            Sharing(
                (each - 1) / (models - 1),
                max(per_model / (1 + (each - 1) * (models - 1) / pairs), 1),
            ),
            on_others * each / votes,
        )


@dataclass(frozen=True)
class Limits:
    models: int
    overlap: int
    quota: int | None
    prompts: int | None
    voters: int | None

    def design(self, votes: int, overlap: int) -> Design:
        """With about this many votes, or as many as the limits allow, spread widely."""
        if self.prompts:
            votes = min(votes, self.prompts * comb(self.models, 2) * overlap)
        usual = LEAST_QUOTA if self.voters else self.quota or USUAL_QUOTA
        voters = max(ceil(votes / min(usual, self.quota or usual)), USUAL_VOTERS)
        # Voters who come in turn work in teams of `overlap`.
        voters = min(ceil(voters / overlap) * overlap, self.voters or MOST_VOTES)
        quota = min(ceil(votes / voters), self.quota or MOST_VOTES)
        items = ceil(voters * quota / overlap)
        # Left to choose, have each model answer each prompt about once.
        prompts = min(items, self.prompts) if self.prompts else ceil(items / (self.models // 2))
        return Design(self.models, prompts, voters, quota, overlap)

    def largest_designs(self) -> list[Design]:
        """One for each overlap that is open: a higher one only once the prompts have run out."""
        designs = [self.design(MOST_VOTES, self.overlap)]
        for overlap in range(self.overlap + 1, min(self.voters or MOST_OVERLAP, MOST_OVERLAP) + 1):
            design = self.design(MOST_VOTES, overlap)
            if not self.prompts or design.votes <= designs[-1].votes:
                break
            designs.append(design)
        return designs

    def best_power(self, gap: float, noise: Noise) -> float:
        return max(design.power(gap, noise) for design in self.largest_designs())

    def smallest(self, largest: Design, gap: float, power: float, noise: Noise) -> Design:
        """The fewest votes with this power, but not so few that ratings are provisional."""
        least = min(ceil(SETTLED_VOTES * self.models / 2), largest.votes)
        # Steps of a thousandth are fine enough, and keep the search short.
        steps = range(ceil(log(largest.votes / least, 1.001)) + 1)

        def at(step: int) -> Design:
            return self.design(ceil(least * 1.001**step), largest.overlap)

        step = bisect_left(steps, True, key=lambda step: at(step).power(gap, noise) >= power)
        return at(step) if step in steps else largest


def plan(
    gap: float,
    models: int = 2,
    *,
    overlap: int = 1,
    quota: int | None = None,
    prompts: int | None = None,
    voters: int | None = None,
    power: float = 0.8,
    noise: Noise = USUAL_NOISE,
) -> Plan:
    """The smallest study in which the report calls a lead of `gap` points clear with this power.

    `prompts`, `voters` and `quota` (of votes a voter) are the most to be had; None is no limit.
    The overlap is raised if the prompts run out and that helps.
    """
    check_between("gap", gap, LEAST_GAP, MOST_GAP)
    check_between("power", power, LEAST_POWER, MOST_POWER)
    given = {"quota": quota, "prompts": prompts, "voters": voters}
    _check_counts(models, overlap=overlap, **{k: v for k, v in given.items() if v is not None})
    if voters and overlap > voters:
        raise InvalidVotes(f"An overlap of {overlap} needs as many voters; use {voters} or less.")
    limits = Limits(models, overlap, quota, prompts, voters)
    powers = {design: design.power(gap, noise) for design in limits.largest_designs()}
    if enough := [design for design, reached in powers.items() if reached >= power]:
        design, limit = limits.smallest(enough[0], gap, power, noise), ""
    else:
        design = max(powers, key=powers.__getitem__)
        limit = _tightest(limits, gap, power, noise)
        if not prompts and not quota:
            floor = design.smallest_gap(power, noise) or MOST_GAP
            aim = min(floor * NEAR_ENOUGH, MOST_GAP)
            design = limits.smallest(
                design, aim, min(power, design.power(aim, noise) * 0.99), noise
            )
    return Plan(
        design.prompts, design.voters, design.quota, design.overlap, design.votes,
        design.power(gap, noise), bool(enough), limit, design.smallest_gap(power, noise),
    )  # fmt: skip


def power_of(
    gap: float,
    models: int,
    prompts: int,
    voters: int,
    quota: int,
    overlap: int,
    noise: Noise = USUAL_NOISE,
) -> float:
    """The chance that the report calls a lead of `gap` points clear."""
    check_between("gap", gap, LEAST_GAP, MOST_GAP)
    _check_counts(models, prompts=prompts, voters=voters, quota=quota, overlap=overlap)
    return Design(models, prompts, voters, quota, overlap).power(gap, noise)


def detectable_gap(
    models: int,
    prompts: int,
    voters: int,
    quota: int,
    overlap: int,
    power: float = 0.8,
    noise: Noise = USUAL_NOISE,
) -> float | None:
    """The smallest lead in points that is called clear with this power; None if over 800."""
    check_between("power", power, LEAST_POWER, MOST_POWER)
    _check_counts(models, prompts=prompts, voters=voters, quota=quota, overlap=overlap)
    return Design(models, prompts, voters, quota, overlap).smallest_gap(power, noise)


def _tightest(limits: Limits, gap: float, power: float, noise: Noise) -> str:
    """Asking more of the same voters is easiest, so it comes first if doubling the quota would
    do. Otherwise it is whichever limit helps most when doubled."""
    if limits.quota and replace(limits, quota=2 * limits.quota).best_power(gap, noise) >= power:
        return "votes"
    doubled = {}
    if limits.prompts:
        doubled["prompts"] = replace(limits, prompts=2 * limits.prompts)
    if limits.voters:
        doubled["voters"] = replace(limits, voters=2 * limits.voters)
    return max(doubled, key=lambda name: doubled[name].best_power(gap, noise), default="votes")


def _check_counts(models: int, **counts: Any) -> None:
    for name, value in {"models": models, **counts}.items():
        least, most = (2, MAX_MODELS) if name == "models" else (1, MOST_VOTES)
        if not isinstance(value, Integral) or not least <= int(value) <= most:
            raise InvalidVotes(f"{name} is {value!r}; use a whole number from {least} to {most:,}.")
