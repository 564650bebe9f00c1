"""A whole leaderboard, in the shape that the commands and the API give out."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ratings import online
from ratings.bootstrap import count_clusters
from ratings.outcomes import Outcome
from ratings.results import BradleyTerry
from ratings.strengths import rate_strengths
from ratings.uncertainty import LEVEL
from ratings.votes import OUTCOMES, Votes

# Raised whenever the same votes, settings and seed would give other figures.
METHOD_VERSION = 1
DEFAULT_ROUNDS = 1000
# Below this many prompts or voters, their number is what limits a board.
FEW_CLUSTERS = 30


@dataclass(frozen=True)
class Standing:
    model: str
    rating: float
    lower: float | None
    upper: float | None
    rank: int
    rank_best: int | None
    rank_worst: int | None
    elo: float
    elo_lower: float | None
    elo_upper: float | None
    votes: int
    wins: int
    losses: int
    ties: int
    both_bad: int
    group: int
    provisional: bool


@dataclass(frozen=True)
class Board:
    votes: int
    method: dict[str, Any]
    warnings: list[str] = field(default_factory=list)
    standings: list[Standing] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def make_board(
    votes: Votes,
    *,
    rounds: int = DEFAULT_ROUNDS,
    seed: int = 0,
    anchor: Hashable | None = None,
    feature_names: Sequence[str] = (),
) -> Board:
    """Rate votes, given in the order that online Elo is to take them. Best first in each group."""
    strengths = rate_strengths(votes, rounds, seed, anchor)
    elo_rounds = min(rounds, online.DEFAULT_ROUNDS)
    elo = online.rate_online(votes, online.DEFAULT_K, elo_rounds, seed)
    a, b, tie, both_bad = (votes.outcome == OUTCOMES.index(outcome) for outcome in Outcome)
    columns = {
        "rating": strengths.rating,
        "lower": strengths.lower,
        "upper": strengths.upper,
        "rank": strengths.rank,
        "rank_best": strengths.rank_best,
        "rank_worst": strengths.rank_worst,
        "elo": elo.rating,
        "elo_lower": elo.lower,
        "elo_upper": elo.upper,
        "votes": votes.counts(),
        "wins": votes.per_model(a, b).astype(int),
        "losses": votes.per_model(b, a).astype(int),
        "ties": votes.per_model(tie, tie).astype(int),
        "both_bad": votes.per_model(both_bad, both_bad).astype(int),
        "group": strengths.group,
        "provisional": strengths.provisional,
    }
    standings = [
        Standing(model, **{name: _cell(column, index) for name, column in columns.items()})
        for index, model in enumerate(votes.models)
    ]
    standings.sort(key=lambda standing: (standing.group, standing.rank, standing.model))
    sizes = {name: int(cluster.max()) + 1 for name, cluster in votes.clusters.items()}
    method = {
        "level": LEVEL,
        "rounds": rounds,
        "seed": seed,
        "clusters": strengths.clusters,
        "prompts": sizes.get("prompt"),
        "voters": sizes.get("voter"),
        "anchor": anchor,
        "effects": dict(zip(feature_names, map(asdict, strengths.effects), strict=True)),
        "elo_k": online.DEFAULT_K,
        "elo_rounds": elo_rounds,
        "version": METHOD_VERSION,
    }
    return Board(len(votes), method, _warnings(votes, strengths, anchor is not None), standings)


def _cell(column: Any, index: int) -> Any:
    return None if column is None else column[index].item()


def _warnings(votes: Votes, strengths: BradleyTerry, anchored: bool) -> list[str]:
    if not len(votes):
        return ["There are no votes to rate yet."]
    warnings = []
    if groups := int(strengths.group.max()):
        warnings.append(
            f"The models fall into {groups + 1} groups that no chain of votes connects. "
            "Ratings and ranks compare models only within a group."
            + (" Groups without the anchor average 1000." if anchored else "")
        )
    if too_few := strengths.conditional_on:
        these = (
            f"this one {name}" if n == 1 else f"these {n} {name}s" for name, n in too_few.items()
        )
        warnings.append(
            f"The ratings and intervals hold for {' and '.join(these)} only: "
            "that is too few to tell how others would differ."
        )
    if strengths.clusters == ["vote"] and not strengths.conditional_on:
        warnings.append(
            "The intervals treat votes as independent. They are too narrow if votes share "
            "prompts or voters."
        )
    for name in strengths.clusters:
        if name != "vote" and (count := count_clusters(votes.clusters[name])) < FEW_CLUSTERS:
            warnings.append(
                f"The votes cover only {count} {name}s. If the intervals are wide, "
                f"more {name}s may help more than more votes."
            )
    if thin := int(np.count_nonzero(strengths.provisional)):
        warnings.append(
            f"{thin} of {len(votes.models)} ratings {'is' if thin == 1 else 'are'} provisional: "
            "few votes, votes mostly from one or two voters or prompts, or only wins or losses."
        )
    return warnings
