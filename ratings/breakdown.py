"""Results by opponent and by prompt."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ratings.arrays import Floats
from ratings.fitted import Fitted
from ratings.likelihood import terms
from ratings.numbering import UNKNOWN

# Counted as unsurprising votes on every prompt, so that one lucky vote tops no list.
PRIOR_VOTES = 4


@dataclass(frozen=True)
class OnPrompt:
    prompt: object
    votes: int
    actual: float  # the model's win rate
    predicted: float  # from its rating and those of the rivals it met there


def by_pair(fitted: Fitted) -> dict[str, Floats]:
    """[i, j] is for model i against model j; the rates are NaN where they never met."""
    games = fitted.kinds.games
    cast, wins = games.per_pair(fitted.kinds.count), games.wins()
    surprise = games.per_pair(terms(games, fitted.fit.parameters).residual)
    played = np.where(cast + cast.T > 0, wins + wins.T, np.nan)
    return {
        "votes": cast + cast.T,
        "actual": wins / played,
        "predicted": (wins - surprise + surprise.T) / played,
    }


def prompt_extremes(fitted: Fitted, count: int) -> list[tuple[list[OnPrompt], list[OnPrompt]]]:
    """For each model, the prompts on which it most beat its rating, and most fell short."""
    votes = fitted.kinds.votes
    if "prompt" not in votes.clusters:
        return [([], []) for _ in votes.models]
    names, prompt = votes.cluster_names["prompt"], np.tile(votes.clusters["prompt"], 2)
    known = prompt != UNKNOWN
    keys = np.concatenate([votes.a, votes.b]) * np.int64(len(names)) + prompt
    cells, cell, cast = np.unique(keys[known], return_inverse=True, return_counts=True)
    residual = fitted.kinds.per_vote(terms(fitted.kinds.games, fitted.fit.parameters).residual)
    won = votes.weight * votes.share
    weight, wins, surprise = (
        np.bincount(cell, np.concatenate(sides)[known])
        for sides in (
            (votes.weight, votes.weight),
            (won, votes.weight - won),
            (residual, -residual),
        )
    )
    score = surprise / weight * cast / (cast + PRIOR_VOTES)

    def described(place: int) -> OnPrompt:
        actual = float(wins[place] / weight[place])
        predicted = actual - float(surprise[place] / weight[place])
        return OnPrompt(names[cells[place] % len(names)], int(cast[place]), actual, predicted)

    starts = np.searchsorted(cells, np.arange(len(votes.models) + 1) * len(names))
    extremes = []
    for start, stop in pairwise(starts):
        order = (start + np.argsort(-score[start:stop], kind="stable")).tolist()
        best = [described(place) for place in order[:count] if score[place] > 0.01]
        worst = [described(place) for place in order[: -count - 1 : -1] if score[place] < -0.01]
        extremes.append((best, worst))
    return extremes
