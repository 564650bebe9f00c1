"""What a reader must know before trusting a board."""

from collections.abc import Iterator

import numpy as np

from ratings.bootstrap import count_clusters
from ratings.numbering import UNKNOWN
from ratings.results import BradleyTerry
from ratings.uncertainty import MEASURABLE_CLUSTERS
from ratings.votes import Votes

# Below this many prompts or voters, their number is what limits a board.
FEW_CLUSTERS = 30


def board_warnings(votes: Votes, rated: BradleyTerry, anchored: bool, side: bool) -> Iterator[str]:
    if not len(votes):
        yield "There are no votes to rate yet."
        return
    if groups := int(rated.group.max()):
        yield (
            f"The models fall into {groups + 1} groups that no chain of votes connects. "
            "Ratings and ranks compare models only within a group."
            + (" Groups without the anchor average 1000." if anchored else "")
        )
    # Rankings do not say who was on which side.
    has_sides = votes.ranking is None or (votes.ranking == UNKNOWN).any()
    if side and has_sides and rated.side is None:
        yield "The left side's advantage cannot be measured, as the models do not change sides."
    if rated.clusters == ["vote"]:
        units = "votes" if votes.ranking is None else "rankings"
        yield (
            f"The intervals treat {units} as independent. They are too narrow if {units} share "
            "prompts or voters."
        )
    elif rated.clusters:
        for name, cluster in votes.clusters.items():
            yield from _on_clusters(
                name, len(votes.cluster_names[name]), count_clusters(cluster), rated
            )
    if thin := int(np.count_nonzero(rated.provisional)):
        yield (
            f"{thin} of {len(votes.models)} ratings {'is' if thin == 1 else 'are'} provisional: "
            "few votes, votes mostly from one or two voters or prompts, or only wins or losses."
        )


def _on_clusters(name: str, named: int, count: int, rated: BradleyTerry) -> Iterator[str]:
    """`count` includes a cluster for each vote that names none."""
    if name not in rated.effective:
        these = f"this one {name}" if named == 1 else f"these {named:,} {name}s"
        yield f"The intervals hold for {these} only. They do not allow for how others would differ."
        return
    effective = float(np.median(rated.effective[name]))
    if effective < MEASURABLE_CLUSTERS:
        other = "prompt" if name == "voter" else "voter"
        yield (
            f"{'All' if count == 1 else 'Most'} votes come from one {name}, so the intervals "
            f"assume that other {name}s could differ a lot. For intervals that hold for this "
            f"{name} alone, resample only {other if other in rated.effective else 'vote'}s."
        )
    elif count < FEW_CLUSTERS:
        yield (
            f"The votes name only {named} {name}{'s' * (named > 1)}. If the intervals are wide, "
            f"more {name}s may help more than more votes."
        )
    elif effective < min(FEW_CLUSTERS, count / 4, float(np.median(rated.votes)) / 4):
        yield (
            f"A few {name}s account for most votes: a typical model's are worth "
            f"{effective:.0f} {name}s with equal shares."
        )
