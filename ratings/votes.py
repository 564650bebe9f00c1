"""Columns of names, checked and turned into arrays of numbers."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ratings.arrays import Column, Flags, Floats, Ints, chunks
from ratings.errors import InvalidVotes
from ratings.numbering import (
    UNKNOWN,
    Places,
    distinct,
    first_places,
    is_missing,
    number,
    recode,
)
from ratings.outcomes import SHARE_OF_A, Outcome, parse_outcome
from ratings.threads import side_by_side

OUTCOMES = list(Outcome)
SHARES = np.array(list(SHARE_OF_A.values()))
MIN_ROUNDS, MAX_ROUNDS = 2, 100_000
# Every step of a fit solves a dense system of this size.
MAX_MODELS = 5000
MAX_USUAL_WEIGHT = 10_000


@dataclass(frozen=True)
class Votes:
    """One entry per vote in every array. Models and clusters are numbered as they first appear."""

    models: list[Any]
    a: Ints
    b: Ints
    outcome: Ints  # positions in OUTCOMES
    given_share: Floats | None  # None if each outcome's own share stands
    given_weight: Floats | None  # None if all are 1
    features: Floats  # a column per feature
    clusters: dict[str, Ints]  # "prompt" and "voter", each if known for any vote; else UNKNOWN
    cluster_names: Mapping[str, list[Any]]
    ranking: Ints | None = None  # the one that each vote is a pair of, or UNKNOWN; None if none is

    def __len__(self) -> int:
        return len(self.a)

    @cached_property
    def share(self) -> Floats:
        """Of the win that went to side A."""
        return SHARES[self.outcome] if self.given_share is None else self.given_share

    @cached_property
    def weight(self) -> Floats:
        """Weights are relative. The prior suits those from one to counts in the thousands."""
        if self.given_weight is None:
            return np.ones(len(self))
        usual = float(np.median(self.given_weight))
        return self.given_weight * (min(max(usual, 1), MAX_USUAL_WEIGHT) / usual)

    @cached_property
    def tally(self) -> Ints:
        """How many votes there are by side A's model, side B's model and outcome."""
        shape = len(self.models), len(self.models), len(OUTCOMES)
        counts = np.zeros(np.prod(shape), np.int32)
        for part in chunks(len(self)):
            np.add.at(counts, self._kinds[part], np.int32(1))
        return counts.reshape(shape)

    def kinds(self, part: slice) -> Ints:
        """These votes' places in the flattened tally."""
        return self._kinds[part].copy()

    @cached_property
    def _kinds(self) -> Ints:
        kinds = np.empty(len(self), np.int32)
        for part in chunks(len(self)):
            pairs = self.a[part] * len(self.models) + self.b[part]
            np.add(pairs * len(OUTCOMES), self.outcome[part], out=kinds[part])
        return kinds

    def counts(self) -> Ints:
        by_model = self.tally.reshape(len(self.models), len(self.models) * len(OUTCOMES))
        on_b = by_model.sum(axis=0).reshape(-1, len(OUTCOMES))
        return np.asarray(by_model.sum(axis=1) + on_b.sum(axis=1))

    def effective_counts(self) -> Floats:
        """How many votes of equal weight each model's are worth."""
        if self.given_weight is None:
            return self.counts().astype(np.float64)
        total, squares = (
            np.bincount(self.a, one, len(self.models)) + np.bincount(self.b, one, len(self.models))
            for one in (self.weight, self.weight**2)
        )
        return np.asarray(np.round(total**2 / squares, 6))

    def subset(self, rows: Flags | Ints | slice) -> "Votes":
        """Some of the votes, numbered as if they were all there is."""
        a, b, same = self.a[rows].copy(), self.b[rows].copy(), np.arange(len(self.models))
        models = _renumber(self.models, (a, same), (b, same))
        names, clusters = {}, {}
        for name, codes in self.clusters.items():
            known, cluster = codes[rows] != UNKNOWN, codes[rows].copy()
            if known.any():
                kept, cluster[known] = number(cluster[known])
                names[name] = [self.cluster_names[name][code] for code in kept]
                clusters[name] = cluster
        share, weight = (
            None if one is None else one[rows] for one in (self.given_share, self.given_weight)
        )
        ranking = None if self.ranking is None else self.ranking[rows]
        return Votes(
            models, a, b, self.outcome[rows], share, weight, self.features[rows], clusters, names,
            None if ranking is None or (ranking == UNKNOWN).all() else ranking,
        )  # fmt: skip

    def groupings(self) -> dict[str, Ints]:
        """Return what is resampled: the clusters, or else the votes. A ranking is never divided."""
        groupings = self.clusters or {"vote": np.full(len(self), UNKNOWN, np.int32)}
        if self.ranking is None:
            return groupings
        return {name: _with_rankings(one, self.ranking) for name, one in groupings.items()}

    def resampling(self, cluster: str) -> "Votes":
        """The same votes with only the named grouping; all with "auto", none with "vote"."""
        kept = {name: one for name, one in self.clusters.items() if cluster in ("auto", name)}
        return self if len(kept) == len(self.clusters) else replace(self, clusters=kept)


def _with_rankings(cluster: Ints, ranking: Ints) -> Ints:
    """Make a cluster of each ranking whose votes have none."""
    is_loose = (cluster == UNKNOWN) & (ranking != UNKNOWN)
    cluster = cluster.astype(np.int32)
    cluster[is_loose] = cluster.max() + 1 + np.unique(ranking[is_loose], return_inverse=True)[1]
    return cluster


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
    ranking: Column | None = None,
) -> Votes:
    """Check the columns and number them. In `prompt`, `voter`, `weight`, `share_a` and `ranking`,
    single entries may be missing."""
    model_a, model_b, winner, prompt, voter, ranking = map(
        _plain_column, (model_a, model_b, winner, prompt, voter, ranking)
    )
    groupings = {"voter": voter, "prompt": prompt, "ranking": ranking}
    others = {"model_b": model_b, "winner": winner, "weight": weight, "share_a": share_a}
    size = _common_length({"model_a": model_a} | others | groupings)
    given = {name: column for name, column in groupings.items() if column is not None}
    with side_by_side(size) as each:
        numbered = each(number, given.values())
        side_a, side_b, outcomes = each(distinct, (model_a, model_b, winner))
        found = {name: one for name, one in zip(given, numbered, strict=True) if one[0]}
    models, a, b = _number_models({"model_a": (model_a, side_a), "model_b": (model_b, side_b)})
    outcome = _number_outcomes(winner, *outcomes)
    _, in_ranking = found.pop("ranking", ([], None))
    return Votes(
        models,
        a,
        b,
        outcome,
        _shares(share_a, outcome),
        _weights(weight),
        _feature_matrix(features, size),
        {name: found[name][1] for name in sorted(found)},
        {name: found[name][0] for name in sorted(found)},
        in_ranking,
    )


def check_rounds(rounds: int, seed: int) -> None:
    for name, value in (("rounds", rounds), ("seed", seed)):
        if not isinstance(value, int | np.integer):
            raise InvalidVotes(f"{name} is {value!r}; use a whole number.")
    if rounds and not MIN_ROUNDS <= rounds <= MAX_ROUNDS:
        raise InvalidVotes(
            f"rounds is {rounds}; use {MIN_ROUNDS} to {MAX_ROUNDS:,}, or 0 for no intervals."
        )
    if seed < 0:
        raise InvalidVotes(f"seed is {seed}; it cannot be negative.")


def _plain_column(column: Any) -> Any:
    return column.to_pylist() if hasattr(column, "to_pylist") else column  # Arrow


def _common_length(columns: dict[str, Any]) -> int:
    lengths = {}
    for name, column in columns.items():
        if column is None and name not in ("model_a", "model_b", "winner"):
            continue
        if isinstance(column, str) or not isinstance(column, Collection):
            raise InvalidVotes(f"{name} is {column!r}, not a column with an entry per vote.")
        lengths[name] = size = len(column)
        if size != lengths["model_a"]:
            raise InvalidVotes(f"model_a has {lengths['model_a']} entries but {name} has {size}.")
        if getattr(column, "ndim", 1) != 1:
            raise InvalidVotes(f"{name} is a table; give one column.")
        first = next(iter(column), None)
        if not isinstance(first, Hashable):
            raise InvalidVotes(f"{name}[0] is {first!r}, not a single value.")
    return size


def _number_models(
    sides: dict[str, tuple[Column, tuple[list[Any], Ints]]],
) -> tuple[list[Any], Ints, Ints]:
    places, tables = Places(), []
    for name, (column, (values, codes)) in sides.items():
        if any(map(is_missing, values)) or codes.min(initial=0) == UNKNOWN:
            position, value = next(one for one in enumerate(column) if is_missing(one[1]))
            raise InvalidVotes(f"{name}[{position}] is {_plain(value)!r}, not a name.")
        tables.append(places.of(values))
    if len(places) > MAX_MODELS:
        raise InvalidVotes(f"The votes name {len(places):,} models; the limit is {MAX_MODELS:,}.")
    a, b = (codes for _, (_, codes) in sides.values())
    models = _renumber(list(places), (a, tables[0]), (b, tables[1]))
    if len(same := np.flatnonzero(a == b)):
        raise InvalidVotes(
            f"The vote at position {same[0]} has {models[a[same[0]]]!r} on both sides."
        )
    return models, a, b


def _renumber(models: list[Any], *sides: tuple[Ints, Ints]) -> list[Any]:
    """Number the models on both sides as they appear, in place, and list those that do.

    A side is its codes, and the table that turns them into places in `models`.
    """
    never = 2 * len(sides[0][0])
    first = np.full(len(models), never)
    for turn, (codes, table) in enumerate(sides):
        np.minimum.at(first, table, 2 * first_places(codes, len(table)) + turn)
    order = np.argsort(first)
    for codes, table in sides:
        recode(codes, np.argsort(order)[table])
    return [models[place] for place in order[: np.count_nonzero(first < never)]]


def _number_outcomes(winner: Column, labels: list[Any], codes: Ints) -> Ints:
    outcomes = [outcome for label in labels if (outcome := parse_outcome(label))]
    if len(outcomes) < len(labels) or codes.min(initial=0) == UNKNOWN:
        position, label = next(one for one in enumerate(winner) if not parse_outcome(one[1]))
        raise InvalidVotes(
            f"winner[{position}] is {_plain(label)!r}; "
            "use 'model_a', 'model_b', 'tie' or 'both_bad'."
        )
    return recode(codes, [OUTCOMES.index(outcome) for outcome in outcomes])


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _shares(column: Column | None, outcome: Ints) -> Floats | None:
    if column is None:
        return None
    numbers, usual = _as_floats(column, "share_a"), SHARES[outcome]
    shares = np.where(np.isnan(numbers), usual, numbers)
    _require((shares >= 0) & (shares <= 1), shares, "share_a", "must be from 0 to 1")
    return None if np.array_equal(shares, usual) else shares


def _weights(column: Column | None) -> Floats | None:
    if column is None:
        return None
    numbers = _as_floats(column, "weight")
    weights = np.where(np.isnan(numbers), 1.0, numbers)
    _require(np.isfinite(weights) & (weights > 0), weights, "weight", "must be above 0")
    return None if (weights == 1).all() else weights


def _as_floats(values: Any, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        rows = values.to_numpy() if hasattr(values, "to_numpy") else values
        for position, value in enumerate(rows):
            try:
                np.asarray(value, dtype=np.float64)
            except (TypeError, ValueError):
                raise InvalidVotes(f"{name}[{position}] is {value!r}, not a number.") from None
        raise InvalidVotes(f"{name} must hold numbers: {error}.") from None


def _require(holds: Flags, values: Floats, name: str, rule: str) -> None:
    if not holds.all():
        position = int(np.argwhere(~holds)[0, 0])
        raise InvalidVotes(f"{name}[{position}] is {values[position]}; it {rule}.")


def _feature_matrix(features: ArrayLike | None, size: int) -> Floats:
    if features is None:
        return np.empty((size, 0))
    matrix = _as_floats(features, "features")
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2 or len(matrix) != size:
        raise InvalidVotes(f"features needs a row for each of {size} votes, not {matrix.shape}.")
    _require(np.isfinite(matrix), matrix, "features", "must be finite")
    return np.asfortranarray(matrix)
