"""Ratings from pairwise votes, with intervals that allow for shared prompts and voters."""

from ratings.errors import InvalidVotes, NotConverged
from ratings.online import elo
from ratings.results import BradleyTerry, Effect, Ratings
from ratings.strengths import bradley_terry

__all__ = [
    "BradleyTerry",
    "Effect",
    "InvalidVotes",
    "NotConverged",
    "Ratings",
    "bradley_terry",
    "elo",
]
