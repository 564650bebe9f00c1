"""A board straight from a vote file, by the same rules as an arena's."""

import math
from dataclasses import replace

import numpy as np

from arena.errors import BadFile
from arena.formats.boards import SIMULATED_WARNING, left_out_warnings
from arena.formats.reader import DataFile
from arena.formats.records import MAIN_BOARD_KINDS, FileKind, SourceKind
from arena.formats.vote_table import read_table
from arena.text.style import BLANK_STYLE, hold_style_equal
from ratings.arrays import Flags
from ratings.board import Board, make_board
from ratings.numbering import Coded
from ratings.votes import Votes, encode_votes


def rate_file(
    file: DataFile,
    *,
    cluster: str,
    rounds: int,
    seed: int,
    style: bool,
    anchor: str | None,
    ties: str = "half",
) -> Board:
    if file.kind != FileKind.VOTES:
        raise BadFile(file.name, f"this holds {file.kind}. Votes need model_a, model_b and winner.")
    table = read_table(file, style)
    counted, warnings = _counted(file, table)
    times = table["time"].array(lambda time: time.timestamp() if time else math.inf)
    rows = np.flatnonzero(counted)[np.argsort(times[counted], kind="stable")]
    votes, names = _encoded(table), list[str]()
    if not np.array_equal(rows, np.arange(len(votes))):
        votes = votes.subset(rows)
    if len(votes) and cluster not in ("auto", "vote", *votes.clusters):
        raise BadFile(
            file.name,
            f"no vote names a {cluster}. Give --map {cluster}=COLUMN or --cluster auto.",
        )
    if style:
        sides = (table[f"style_{side}"].array(lambda one: one or BLANK_STYLE) for side in "ab")
        votes, names = hold_style_equal(votes, *(side[rows] for side in sides))
    board = make_board(
        votes, rounds=rounds, seed=seed, anchor=anchor,
        feature_names=names, side=style, ties=ties, cluster=cluster,
    )  # fmt: skip
    return replace(board, warnings=warnings + board.warnings + file.advice())


def _counted(file: DataFile, table: dict[str, Coded]) -> tuple[Flags, list[str]]:
    standing = table["standing"]
    kinds = {kind or SourceKind.PEOPLE for kind, _, _ in standing.values}
    # A judge's file can be rated, but its verdicts never pool with people's votes.
    others = set() if kinds.isdisjoint(MAIN_BOARD_KINDS) else kinds - set(MAIN_BOARD_KINDS)
    reasons = {
        "not_people": standing.array(lambda one: one[0] in others, bool),
        "excluded": standing.array(lambda one: one[1], bool),
        "not_blind": standing.array(lambda one: not one[2], bool),
    }
    if "style_a" in table:
        answered = table["style_a"].array(bool, bool) | table["style_b"].array(bool, bool)
        if not answered.any():
            raise BadFile(file.name, "--style needs the answers, in answer_a and answer_b columns.")
        reasons["no_answers"] = ~answered
    counted, left_out = np.ones(len(standing), bool), {}
    for reason, applies in reasons.items():
        left_out[reason] = int(np.count_nonzero(applies & counted))
        counted &= ~applies
    simulated = [SIMULATED_WARNING] if SourceKind.SIMULATED in kinds else []
    return counted, [*simulated, *left_out_warnings(**left_out)]


def _encoded(table: dict[str, Coded]) -> Votes:
    weight, share_a = table["weighing"].array(tuple).T
    return encode_votes(
        table["model_a"], table["model_b"], table["winner"],
        prompt=_prompts(table["prompt"]), voter=table["voter"], weight=weight, share_a=share_a,
    )  # fmt: skip


def _prompts(prompts: Coded) -> Coded:
    """What tells prompts apart: the id, else the text or the id that other rows give it."""
    with_ids = (one for one in prompts.values if one and one.prompt_id and one.turns)
    ids = {one.trimmed: (one.prompt_set, one.prompt_id) for one in with_ids}
    return prompts.map(
        lambda one: (
            one
            and (
                (one.prompt_set, one.prompt_id)
                if one.prompt_id
                else ids.get(one.trimmed, one.trimmed)
            )
        )
    )
