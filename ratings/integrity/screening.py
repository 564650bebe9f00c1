"""Run every rule against a reference that the suspects have not bent."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ratings.arrays import Flags, Floats, Ints
from ratings.errors import InvalidVotes
from ratings.integrity.ballots import Ballots
from ratings.integrity.cohorts import clearest_excess
from ratings.integrity.flags import Finding, Flag, Kind
from ratings.integrity.guessing import Overlap, guessing
from ratings.integrity.haste import too_fast
from ratings.integrity.members import Suspicion
from ratings.integrity.pushing import Records, pushing
from ratings.integrity.reference import Reference
from ratings.integrity.sides import one_sided
from ratings.threads import threads_for
from ratings.votes import Votes

ROUNDS = 3
MAX_RINGS = 5
# A record this unlikely keeps a voter out of the reference, though it is too little for a flag.
SUSPECT = 0.002


def screen(
    votes: Votes,
    *,
    seconds: Floats | None = None,
    characters: Floats | None = None,
    time: Floats | None = None,
    address: Ints | None = None,
    distrusted: Collection[Any] = (),
) -> list[Flag]:
    """Flag voters who pick one side, vote too fast, guess, or push a model alone or together.

    Each array has an entry per vote, NaN or for an address -1 where unknown: `seconds` on screen,
    `characters` in both answers, Unix `time`, and a number for the network `address`.
    `distrusted` voters are screened too, but nobody is compared with them.
    """
    columns = {"seconds": seconds, "characters": characters, "time": time, "address": address}
    for name, column in columns.items():
        if column is not None and len(column) != len(votes):
            raise InvalidVotes(f"There are {len(votes)} votes but {name} has {len(column)}.")
    if not len(votes) or "voter" not in votes.clusters:
        return []
    ballots, names, barred = (
        Ballots(votes, time, address),
        votes.cluster_names["voter"],
        set(distrusted),
    )
    trusted = np.array([name not in barred for name in names] + [True])
    hasty = too_fast(ballots, seconds, characters)
    with threads_for(ballots.models):
        findings, rings = _screen(ballots, trusted, hasty)
    flags = [_flag(ballots, one.kind, [one.voter], one.model, one.evidence) for one in findings]
    return sorted(flags + rings, key=lambda flag: -flag.votes)


def _screen(
    ballots: Ballots, trusted: Flags, hasty: list[Finding]
) -> tuple[list[Finding], list[Flag]]:
    overlap = Overlap(ballots)
    flagged = suspect = _voters(ballots, hasty)
    for _ in range(ROUNDS):
        reference = Reference(ballots, 1.0 * (trusted & ~suspect))
        taste = reference.taste(1.0 * (trusted & ~flagged))
        records = Records(reference, taste)
        findings = hasty + _explained(
            one_sided(reference, taste), pushing(records), guessing(reference, overlap, taste)
        )
        flagged, before = _voters(ballots, findings), suspect
        suspect = flagged | records.voters_below(SUSPECT)
        if np.array_equal(suspect, before):
            break

    # Pushers already caught stay in view, as they show what their accomplices look like.
    careless = _voters(ballots, [one for one in findings if one.kind != Kind.PUSHES])
    present = 1.0 * (
        ~careless | _voters(ballots, [one for one in findings if one.model is not None])
    )
    trust, open_models, rings = 1.0 * (trusted & ~flagged), np.ones(ballots.models, bool), []
    for _ in range(MAX_RINGS):
        reference = Reference(ballots, trust)
        excess = clearest_excess(reference, records, present, open_models)
        if excess is None:
            break
        suspicion = Suspicion(ballots, trust, taste, excess)
        members = suspicion.members(ballots.is_named & ~flagged)
        if len(members):
            evidence = (
                f"{excess.evidence} Flagged {'is the one' if len(members) == 1 else f'are the {len(members):,}'} "
                f"likeliest to be behind it, who picked it in {suspicion.wins[members].sum():,.0f} of "
                f"{suspicion.battles[members].sum():,.0f} battles"
            )
            if honest := round((1 - suspicion.chance[members]).sum()):
                evidence += f"; about {honest:,} of them may be honest"
            kind = Kind.RING if len(members) > 1 else Kind.PUSHES
            rings.append(_flag(ballots, kind, members.tolist(), excess.model, f"{evidence}."))
        flagged[members], open_models[excess.model] = True, False
        trust, present = trust * (1 - suspicion.chance), present * (1 - suspicion.chance)
    return findings, rings


def _explained(*rules: list[Finding]) -> list[Finding]:
    """Keep a voter's findings from the first rule that has any: a voter who always picks the
    left also agrees with nobody, and that is no further evidence."""
    kept: list[Finding] = []
    for findings in rules:
        known = {one.voter for one in kept}
        kept += [one for one in findings if one.voter not in known]
    return kept


def _voters(ballots: Ballots, findings: list[Finding]) -> Flags:
    return np.isin(np.arange(ballots.voters), [one.voter for one in findings])


def _flag(ballots: Ballots, kind: Kind, voters: list[int], model: int | None, words: str) -> Flag:
    names, votes = ballots.votes.cluster_names["voter"], int(ballots.cast[voters].sum())
    pushed = None if model is None else ballots.votes.models[model]
    return Flag(kind, [names[voter] for voter in voters], votes, pushed, words)
