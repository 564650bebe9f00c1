"""Ways to have a model judge answers: what it is asked, and how its reply is read."""

from arena.evals.judges.base import JudgedUnit, Method, PairMethod, Ruling
from arena.evals.judges.cases import Case
from arena.evals.judges.llmsim import MatchScores, mean_overlap, overlap
from arena.evals.judges.registry import METHODS, make_method, method_options
from arena.evals.judges.wildbench import adjusted_score, reward_from_counts

__all__ = [
    "METHODS",
    "Case",
    "JudgedUnit",
    "MatchScores",
    "Method",
    "PairMethod",
    "Ruling",
    "adjusted_score",
    "make_method",
    "mean_overlap",
    "method_options",
    "overlap",
    "reward_from_counts",
]
