"""Boards as text, and the warnings that every board shares."""

import json
from collections.abc import Iterator
from dataclasses import astuple, fields
from typing import TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from arena.formats.delimited import write_delimited
from ratings.board import Board, Standing

BOARD_FORMATS = ("table", "csv", "json")
SIMULATED_WARNING = "These votes are simulated. They say nothing about real models."
_LEFT_OUT = {
    "excluded": "excluded",
    "not_blind": "not blind, as the voter could tell who wrote an answer",
    "merged": "between models that are now merged",
    "not_people": "not cast by people",
    "no_answers": "without the answers, whose style would be measured",
}


def left_out_warnings(**counts: int) -> Iterator[str]:
    for reason, count in counts.items():
        if count:
            votes = "1 vote is" if count == 1 else f"{count:,} votes are"
            yield f"{votes} left out: {_LEFT_OUT[reason]}."


def describe_method(board: Board) -> str:
    method = board.method
    units = " and ".join(f"{name}s" for name in method["clusters"])
    scale = f"{method['anchor']} is pinned at 1000" if method["anchor"] else "the average is 1000"
    relative = f", relative to {method['anchor']}," if method["anchor"] else ""
    sentence = (
        "Ratings are a Bradley-Terry fit to all votes, with a tie or “both bad” as half a win; "
        f"{scale}, and a lead of 400 points means odds of 10 to 1."
    )
    if units:
        sentence += (
            f" The 95% intervals{relative} come from resampling {units} {method['rounds']:,} times."
        )
    return sentence


def write_board(board: Board, format: str, file: TextIO) -> None:
    if format == "json":
        file.write(json.dumps(board.as_dict(), indent=2, allow_nan=False) + "\n")
    elif format == "csv":
        write_delimited(file, [one.name for one in fields(Standing)], map(astuple, board.standings))
    elif board.standings:
        _write_table(board, file)


def _write_table(board: Board, file: TextIO) -> None:
    console = Console(file=file, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 400
    groups = sorted({standing.group for standing in board.standings})
    for group in groups:
        table = Table(box=None, pad_edge=False)
        for title in (
            "Rank",
            "Range",
            "Model",
            "Rating",
            "95% interval",
            "Elo",
            "95% interval",
            "Votes",
        ):
            table.add_column(
                title, justify="left" if title == "Model" else "right", overflow="fold"
            )
        for one in (standing for standing in board.standings if standing.group == group):
            name = "".join(char if char.isprintable() else " " for char in one.model)
            table.add_row(
                str(one.rank),
                _span(one.rank_best, one.rank_worst, "-"),
                Text(name + (" (provisional)" if one.provisional else "")),
                f"{one.rating:.1f}",
                _span(one.lower, one.upper, " to "),
                f"{one.elo:.1f}",
                _span(one.elo_lower, one.elo_upper, " to "),
                f"{one.votes:,}",
            )
        if len(groups) > 1:
            console.print(f"Group {group + 1}")
        console.print(table)
        console.print()
    console.width = min(console.width, 100)
    for name, effect in board.method["effects"].items():
        interval = _span(effect["lower"], effect["upper"], " to ")
        console.print(f"Held equal: {name}, worth {effect['points']:+.0f} points ({interval})")
    console.print(f"{board.votes:,} votes. {describe_method(board)} Elo depends on vote order.")


def _span(low: float | None, high: float | None, joiner: str) -> str:
    return "" if low is None else f"{low:.0f}{joiner}{high:.0f}"
