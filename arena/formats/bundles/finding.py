"""What a board shows, in words that claim no more than its tests do."""

from collections.abc import Iterator, Sequence
from typing import Any

from ratings import BradleyTerry, Comparison
from ratings.board import Board

MOST_NAMED = 4


def state_finding(board: Board, rated: BradleyTerry) -> dict[str, Any]:
    leader, *rivals = [one.model for one in board.standings if one.group == 0]
    tests = {rival: rated.compare(leader, rival) for rival in rivals}
    beaten = [rival for rival in rivals if tests[rival].is_clear]
    level = [rival for rival in rivals if not tests[rival].is_clear]
    if level:
        headline = f"Too close to call between {_listed([leader, *level])}"
    elif len(beaten) > 2:
        headline = f"{leader} beats all {len(beaten)} other models"
    else:
        headline = f"{leader} beats {_listed(beaten)}"
    sentences = list(_explained(leader, rivals[0], tests[rivals[0]]))
    if level and beaten:
        sentences.append(f"{leader} does beat {_listed(beaten)}.")
    if (worst := board.standings[0].rank_worst) and worst <= len(level):
        sentences.append(
            f"Its rank is at worst {worst} of {len(rivals) + 1}, though the votes cannot name "
            "every model that it is ahead of."
        )
    if apart := len(board.standings) - len(rivals) - 1:
        headline = f"Among {len(rivals) + 1} connected models: {headline}"
        sentences.append(f"No chain of votes connects these with the other {apart} models.")
    in_front = sorted([leader, *level])
    return {
        "headline": headline,
        "sentences": sentences,
        "is_clear": not level,
        "in_front": in_front,
    }


def _explained(leader: str, rival: str, test: Comparison) -> Iterator[str]:
    against = rival if test.pairs == 1 else f"the runner-up, {rival}"
    yield (
        f"{leader} is estimated to win {test.win_probability:.0%} of the time against {against}, "
        f"counting a tie as half. The votes leave room for {test.win_lower:.0%} to "
        f"{test.win_upper:.0%}."
    )
    if test.is_clear:
        return
    if test.win_lower > 0.5:
        yield f"Among {test.pairs:,} pairs of models, one such lead can arise by chance."
    yield "That does not show that they are equal: more prompts or voters might settle it."


def _listed(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
