"""Columns of names, checked and turned into arrays of numbers."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ratings.arrays import Column, Flags, Floats, Ints
from ratings.errors import InvalidVotes
from ratings.outcomes import SHARE_OF_A, Outcome, parse_outcome

OUTCOMES = list(Outcome)
UNKNOWN = -1
MIN_ROUNDS, MAX_ROUNDS = 2, 100_000


@dataclass(frozen=True)
class Votes:
    """One entry per vote in every array. Models and clusters are numbered as they first appear."""

    models: list[Any]
    a: Ints
    b: Ints
    outcome: Ints  # positions in OUTCOMES
    share: Floats  # of the win that went to side A
    weight: Floats
    features: Floats  # a column per feature
    clusters: dict[str, Ints]  # "prompt" and "voter", each if known for any vote; else UNKNOWN

    def __len__(self) -> int:
        return len(self.a)

    def per_model(self, on_a: Floats | Flags, on_b: Floats | Flags) -> Floats:
        """Sum for each model what it has on side A and what it has on side B."""
        size = len(self.models)
        total = np.bincount(self.a, on_a, size) + np.bincount(self.b, on_b, size)
        return total.astype(np.float64)

    def counts(self) -> Ints:
        size = len(self.models)
        return np.bincount(self.a, minlength=size) + np.bincount(self.b, minlength=size)


def encode_votes(
    model_a: Column,
    model_b: Column,
    winner: Column,
    *,
    prompt: Column | None = None,
    voter: Column | None = None,
    features: ArrayLike | None = None,
    weight: Column | None = None,
    share_a: Column | None = None,
) -> Votes:
    """Check the columns and number them. In `prompt`, `voter`, `weight` and `share_a`, single
    entries may be missing."""
    size = len(model_a)
    others = {"model_b": model_b, "winner": winner, "prompt": prompt, "voter": voter}
    for name, column in (others | {"weight": weight, "share_a": share_a}).items():
        if column is not None and len(column) != size:
            raise InvalidVotes(f"model_a has {size} entries but {name} has {len(column)}.")

    models, a, b = _number_models(model_a, model_b)
    outcome = _number_outcomes(winner)
    share = _numbers_or(share_a, np.array(list(SHARE_OF_A.values()))[outcome], "share_a")
    _require((share >= 0) & (share <= 1), share, "share_a", "must be from 0 to 1")
    weights = _numbers_or(weight, np.ones(size), "weight")
    _require(np.isfinite(weights) & (weights > 0), weights, "weight", "must be above 0")
    clusters = {
        name: codes
        for name in ("prompt", "voter")
        if (column := others[name]) is not None and ((codes := _number(column)[1]) >= 0).any()
    }
    return Votes(models, a, b, outcome, share, weights, _feature_matrix(features, size), clusters)


def check_rounds(rounds: int, seed: int) -> None:
    if rounds and not MIN_ROUNDS <= rounds <= MAX_ROUNDS:
        raise InvalidVotes(
            f"rounds is {rounds}; use {MIN_ROUNDS} to {MAX_ROUNDS:,}, or 0 for no intervals."
        )
    if seed < 0:
        raise InvalidVotes(f"seed is {seed}; it cannot be negative.")


def _as_list(column: Column) -> list[Any]:
    # tolist() is much faster than iterating, and gives plain str for numpy's strings.
    return column.tolist() if hasattr(column, "tolist") else list(column)


def _is_missing(value: Hashable) -> bool:
    try:
        return bool(value is None or value != value or value == "")
    except TypeError:  # pandas.NA has no truth value
        return True


def _number(column: Column) -> tuple[list[Any], Ints]:
    values = _as_list(column)
    codes = dict.fromkeys(values, UNKNOWN)
    present = [value for value in codes if not _is_missing(value)]
    codes.update(zip(present, range(len(present)), strict=True))
    return present, np.fromiter(map(codes.__getitem__, values), np.intp, len(values))


def _number_models(model_a: Column, model_b: Column) -> tuple[list[Any], Ints, Ints]:
    names: list[Any] = [None] * (2 * len(model_a))
    names[0::2], names[1::2] = _as_list(model_a), _as_list(model_b)
    models, codes = _number(names)
    if len(missing := np.flatnonzero(codes == UNKNOWN)):
        position, side = divmod(int(missing[0]), 2)
        raise InvalidVotes(f"model_{'ab'[side]}[{position}] is {names[missing[0]]!r}, not a name.")
    a, b = codes[0::2].copy(), codes[1::2].copy()
    if len(same := np.flatnonzero(a == b)):
        raise InvalidVotes(
            f"The vote at position {same[0]} has {models[a[same[0]]]!r} on both sides."
        )
    return models, a, b


def _number_outcomes(winner: Column) -> Ints:
    labels = _as_list(winner)
    codes = {}
    for label in dict.fromkeys(labels):
        if (outcome := parse_outcome(label)) is None:
            position = next(index for index, other in enumerate(labels) if other is label)
            raise InvalidVotes(
                f"winner[{position}] is {label!r}; use 'model_a', 'model_b', 'tie' or 'both_bad'."
            )
        codes[label] = OUTCOMES.index(outcome)
    return np.fromiter(map(codes.__getitem__, labels), np.intp, len(labels))


def _as_floats(values: Any, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidVotes(f"{name} must hold numbers: {error}.") from None


def _numbers_or(column: Column | None, default: Floats, name: str) -> Floats:
    if column is None:
        return default
    numbers = _as_floats(column, name)
    return np.where(np.isnan(numbers), default, numbers)


def _require(holds: Flags, values: Floats, name: str, rule: str) -> None:
    if not holds.all():
        position = int(np.argmin(holds))
        raise InvalidVotes(f"{name}[{position}] is {values[position]}; it {rule}.")


def _feature_matrix(features: ArrayLike | None, size: int) -> Floats:
    if features is None:
        return np.empty((size, 0))
    matrix = _as_floats(features, "features")
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2 or len(matrix) != size:
        raise InvalidVotes(f"features needs a row for each of {size} votes, not {matrix.shape}.")
    _require(np.asarray(np.isfinite(matrix).all(axis=1)), matrix, "features", "must be finite")
    return matrix
