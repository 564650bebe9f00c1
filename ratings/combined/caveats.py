"""What a reader must know about the judge's part in a combined board."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from ratings.combined.correction import LEAST_VOTES, BiasCorrection
from ratings.combined.sample import HumanSample
from ratings.votes import Votes

MOST_NAMED = 5
# Below this share, a saving or a loss is within the noise of resampling.
NOTICEABLE = 0.02


def on_reach(judge: Votes, people: Votes, lost_anchor: Hashable | None) -> Iterator[str]:
    if not len(people):
        yield (
            "People have not voted on any judged pair yet. The judge's votes count only once "
            "people's can correct them."
        )
        return
    reached = set(people.models)
    if missing := [model for model in judge.models if model not in reached]:
        yield f"Left out until people vote on their judged pairs: {_listed(missing)}."
    if lost_anchor is not None:
        yield f"The anchor {lost_anchor} is left out, so ratings average 1000."


def on_judge(
    sample: HumanSample, correction: BiasCorrection, judged: int, narrower: float | None
) -> Iterator[str]:
    if not correction.weight:
        yield f"{_why_unused(correction)}, so these ratings rest on people's votes alone."
        return
    yield (
        "These ratings use a model judge's votes, corrected by people's. They hold only if "
        "people voted on a random sample of the judged pairs."
    )
    helped = {*sample.a[correction.applies].tolist(), *sample.b[correction.applies].tolist()}
    if others := [name for place, name in enumerate(sample.people.models) if place not in helped]:
        yield (
            f"The judge's votes are not used for {_listed(others)}: under {LEAST_VOTES} of "
            "people's votes, one-sided results, or verdicts that never vary."
        )
    unused = judged - int(np.count_nonzero(correction.applies[sample.matchup]))
    if unused > judged / 10:
        yield (
            f"{unused:,} of the judge's {judged:,} votes are not used. They count only between "
            "two models that people have compared too, and on which the verdicts vary."
        )
    if narrower is not None and narrower < NOTICEABLE:
        yield "The judge's votes do not make the intervals noticeably narrower than people's alone."


def _why_unused(correction: BiasCorrection) -> str:
    if correction.is_contrary:
        return "The judge tends to vote against people"
    if not correction.applies.any():
        return "People's votes are too few or one-sided to check the judge, or it never varies"
    return "The sample does not show that the judge's votes follow people's"


def _listed(models: Sequence[Hashable]) -> str:
    named, more = ", ".join(map(str, models[:MOST_NAMED])), len(models) - MOST_NAMED
    return f"{named} and {more:,} more" if more > 0 else named
