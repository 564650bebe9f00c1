"""Signs that scores were put together that do not belong together."""

from collections.abc import Iterator, Sequence

import numpy as np

from arena.evals.scorecards.sheet import Sheet
from ratings.arrays import Floats

KEEP_APART = (
    "If the scores are from different benchmarks, name each in a source column, or load each file "
    "as a source of its own (--source NAME)."
)
# With fewer scores, a model shows nothing of its scale.
FEWEST_FOR_A_SCALE = 3
# One model's usual score over another's highest, at which no difference in skill is likely.
OTHER_SCALE = 4
MOST_COMPARED = 1000


def mixtures(sheet: Sheet) -> list[str]:
    """One grader's scores are of one kind, whichever items they are on."""
    found = [] if sheet.is_graded else [*_strangers(sheet), *_scales(sheet)]
    return [" ".join([*found, KEEP_APART])] if found else []


def repeats(sheet: Sheet, models: Sequence[str]) -> list[str]:
    scored = dict(zip(sheet.models, (~np.isnan(sheet.values)).sum(axis=1).tolist(), strict=True))
    items = sum(scored[one] for one in models)
    scores = sum(sheet.tallies[one].total() - sheet.tallies[one]["errors"] for one in models)
    if scores == items:
        return []
    return [
        "Where a model has several scores on an item, they are taken as samples and averaged "
        f"first: {scores:,} scores make {items:,}. If they are for different items, give each its "
        "own prompt_id."
    ]


def _strangers(sheet: Sheet) -> Iterator[str]:
    scored = ~np.isnan(sheet.values)
    places = np.flatnonzero(scored.any(axis=1))[:MOST_COMPARED]
    has = scored[places].astype(np.float32)
    for a, b in places[np.argwhere(has @ has.T == 0)[:1]]:
        yield f"{sheet.models[a]} and {sheet.models[b]} share no item, so cannot be compared."


def _scales(sheet: Sheet) -> Iterator[str]:
    seen = {name: row[~np.isnan(row)] for name, row in zip(sheet.models, sheet.values, strict=True)}
    seen = {name: row for name, row in seen.items() if len(row) >= FEWEST_FOR_A_SCALE and row.any()}
    highest = {name: float(np.abs(row).max()) for name, row in seen.items() if np.ptp(row)}
    if not highest:
        return
    usual = {name: float(np.median(np.abs(row[row != 0]))) for name, row in seen.items()}
    low, high = min(highest, key=highest.__getitem__), max(usual, key=usual.__getitem__)
    is_on_unit_scale = 0 <= seen[low].min() <= seen[low].max() <= 1
    if usual[high] > (1 if is_on_unit_scale else OTHER_SCALE * highest[low]):
        yield (
            f"The scores seem to be on different scales: {low} has {_range(seen[low])}, and "
            f"{high} {_range(seen[high])}."
        )


def _range(scores: Floats) -> str:
    return f"{scores.min():.4g} to {scores.max():.4g}"
