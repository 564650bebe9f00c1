"""How many prompts, voters and votes a study needs to detect a gap."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from math import ceil, comb, log
from numbers import Integral
from typing import Any

from ratings.design import Design
from ratings.errors import InvalidVotes
from ratings.power import (
    LEAST_GAP,
    LEAST_POWER,
    MOST_GAP,
    MOST_POWER,
    Noise,
    check_between,
)
from ratings.strengths import SETTLED_VOTES
from ratings.votes import MAX_MODELS

__all__ = ["Noise", "Plan", "detectable_gap", "plan", "power_of"]

USUAL_NOISE = Noise()
# Fewer voters than this widen the intervals much, so a plan has this many if it can.
USUAL_VOTERS = 10
# A plan calls on further voters once each has this many votes: the least if they are known to be
# there, otherwise the quota, but no more than the most.
LEAST_QUOTA, USUAL_QUOTA, MOST_QUOTA = 10, 30, 200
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
        each = min(self.quota or USUAL_QUOTA, LEAST_QUOTA if self.voters else MOST_QUOTA)
        voters = max(ceil(votes / each), USUAL_VOTERS)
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

    def near_enough(self, endless: Design, power: float, noise: Noise) -> Design:
        """The design beyond which more votes hardly help."""
        if floor := endless.smallest_gap(power, noise):
            return self.smallest(endless, floor * NEAR_ENOUGH, power, noise)
        return self.design(USUAL_QUOTA * self.models * endless.voters, endless.overlap)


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
    given = {"quota": quota, "prompts": prompts, "voters": voters}.items()
    _check_counts(models, overlap=overlap, **{name: one for name, one in given if one is not None})
    if voters and overlap > voters:
        raise InvalidVotes(f"An overlap of {overlap} needs as many voters; use {voters} or less.")
    limits = Limits(models, overlap, quota, prompts, voters)
    powers = {design: design.power(gap, noise) for design in limits.largest_designs()}
    if enough := [design for design, reached in powers.items() if reached >= power]:
        design, limit = limits.smallest(enough[0], gap, power, noise), ""
        if not voters:  # the last voter to be added may have been more than was needed
            design = replace(limits, voters=design.voters).smallest(design, gap, power, noise)
    else:
        design = max(powers, key=powers.__getitem__)
        limit = _tightest(limits, gap, power, noise)
        if not prompts and not quota:
            design = limits.near_enough(design, power, noise)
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
