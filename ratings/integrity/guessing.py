"""Voters whose picks have nothing to do with which answer others prefer."""

import numpy as np
from scipy.special import expit, ndtr

from ratings.arrays import Flags, Floats, Ints
from ratings.integrity.ballots import Ballots, sums
from ratings.integrity.chances import discoveries, ratio
from ratings.integrity.flags import Finding, Kind, in_words
from ratings.integrity.reference import Reference

# A voter's agreement is 0 for a coin and 1 for the usual voter. Among honest voters it is taken
# as log-normal with this deviation, so that 1 in 40 is only half as discerning.
AGREEMENT_SPREAD = 0.35
MAX_AGREEMENT = 0.35
# Nobody is tested whose votes would put a coin fewer standard errors than this from the usual.
MIN_CONTRAST = 2.5
# Other votes on the same answers are shrunk as if this many more had shown nothing.
CONSENSUS_PRIOR = 8
FITTED_VOTES = 100_000


class Overlap:
    """Which votes judged the same pair on a prompt, and which seats held the same answer."""

    def __init__(self, ballots: Ballots) -> None:
        (a, b), models, prompt = ballots.model, ballots.models, ballots.prompt
        self.turn = np.where(a < b, 1.0, -1.0)
        self.pair = _numbered((prompt * models + np.minimum(a, b)) * models + np.maximum(a, b))
        self.answer = _numbered((prompt * models + ballots.model).ravel())

    def consensus(self, residual: Floats, weight: Floats) -> list[Floats]:
        """How far other votes favoured side A, beyond the models' strengths."""
        on_pair = self.turn * _others(self.pair, self.turn * residual, weight)
        on_answer = _others(self.answer, np.concatenate([residual, -residual]), np.tile(weight, 2))
        return [on_pair, np.subtract(*on_answer.reshape(2, -1))]


def guessing(reference: Reference, overlap: Overlap, taste: float, among: Flags) -> list[Finding]:
    ballots = reference.ballots
    lead = _predicted_lead(reference, overlap) * ~ballots.is_tie
    edge = expit(lead) - 0.5
    usual = ballots.per_voter(lead * edge)
    agreement = ratio(ballots.per_voter(lead * (ballots.share - 0.5)), usual)
    # Among few models, an honest taste for the weaker ones can cancel their whole lead.
    pull = lead * (0.25 - edge**2)
    tastes = taste**2 + reference.doubt[ballots.record_model]
    by_taste = ballots.over_records(ballots.per_record(pull, -pull) ** 2 * tastes)
    noise = np.sqrt(ballots.per_voter(lead**2) / 4 + by_taste)
    contrast = ratio(usual, noise)

    nodes, weights = np.polynomial.hermite_e.hermegauss(21)
    shortfall = agreement[:, None] - np.exp(AGREEMENT_SPREAD * nodes)
    chances = ndtr(shortfall * contrast[:, None]) @ weights / weights.sum()
    found = discoveries(chances, among & ballots.is_named & (contrast >= MIN_CONTRAST))

    # The evidence counts only the clearer half of the cases, which carry most of the test.
    is_clear = (
        np.abs(lead) > ratio(ballots.per_voter(np.abs(lead)), ballots.cast)[ballots.voter] / 2
    )
    clear, expected = ballots.per_voter(is_clear), ballots.per_voter(is_clear * (0.5 + abs(edge)))
    agreed = ballots.per_voter(is_clear & (lead * (ballots.share - 0.5) > 0))
    return [
        Finding(
            Kind.RANDOM,
            voter,
            f"In {clear[voter]:,.0f} picks where other voters' votes point to one answer, chose "
            f"it {agreed[voter]:,.0f} times; a coin would about {clear[voter] / 2:,.0f} times and "
            f"the usual voter {expected[voter]:,.0f}. The chance of so little agreement for an "
            f"honest voter is {in_words(chances[voter])}.",
        )
        for voter in np.flatnonzero(found & (agreement <= MAX_AGREEMENT)).tolist()
    ]


def _predicted_lead(reference: Reference, overlap: Overlap) -> Floats:
    """The log-odds of A over B. A logistic regression on the trusted votes with a winner gives
    each clue its worth, which for consensus is none unless voters do agree."""
    ballots = reference.ballots
    residual = ballots.share - reference.share
    clues = np.column_stack([reference.lead, *overlap.consensus(residual, reference.weight)])
    rows = np.flatnonzero(~ballots.is_tie & (reference.weight > 0))
    rows = rows[:: 1 + len(rows) // FITTED_VOTES]
    seen, weight, worth = clues[rows], reference.weight[rows], np.zeros(clues.shape[1])
    for _ in range(6):
        chance = expit(seen @ worth + reference.side)
        curvature = (seen.T * weight * chance * (1 - chance)) @ seen + np.eye(len(worth)) / 4
        slope = seen.T @ (weight * (ballots.share[rows] - chance)) - worth / 4
        worth += np.linalg.solve(curvature, slope)
    return np.asarray(clues @ np.maximum(worth, 0))


def _numbered(keys: Ints) -> Ints:
    return np.unique(keys, return_inverse=True)[1]


def _others(group: Ints, values: Floats, weight: Floats) -> Floats:
    """The shrunken mean of the rest of each entry's group."""
    total, count = (sums(group, one, 0)[group] - one for one in (weight * values, weight))
    return total / (count + CONSENSUS_PRIOR)
