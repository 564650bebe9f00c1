"""A board straight from a vote file, by the same rules as an arena's."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

from arena.errors import BadFile
from arena.formats.boards import SIMULATED_WARNING, left_out_warnings
from arena.formats.reader import DataFile
from arena.formats.records import MAIN_BOARD_KINDS, FileKind, SourceKind, VoteRecord
from arena.formats.vote_keys import VoteKeys
from arena.text.reasoning import final_answer
from arena.text.style import STYLE_FEATURES, measure_style
from ratings.arrays import Column, Floats
from ratings.board import Board, make_board
from ratings.features import contrasts
from ratings.votes import encode_votes

CLUSTER_CHOICES = ("auto", "vote", "prompt", "voter")
_LATEST = datetime.max.replace(tzinfo=UTC)


def rate_file(
    file: DataFile, *, cluster: str, rounds: int, seed: int, style: bool, anchor: str | None
) -> Board:
    if file.kind != FileKind.VOTES:
        raise BadFile(file.name, f"this holds {file.kind}. Votes need model_a, model_b and winner.")
    votes, warnings = _counted_votes(file)
    groupings: dict[str, Column] = {
        "prompt": _prompts(votes),
        "voter": [vote.voter for vote in votes],
    }
    if cluster in groupings and not any(groupings[cluster]):
        raise BadFile(
            file.name,
            f"no vote names a {cluster}. Give --map {cluster}=COLUMN or --cluster auto.",
        )
    features, names = _style(file, votes) if style and votes else (None, [])
    encoded = encode_votes(
        [vote.model_a for vote in votes],
        [vote.model_b for vote in votes],
        [vote.outcome for vote in votes],
        features=features,
        weight=[vote.weight for vote in votes],
        share_a=[vote.share_a for vote in votes],
        prompt=groupings["prompt"] if cluster in ("auto", "prompt") else None,
        voter=groupings["voter"] if cluster in ("auto", "voter") else None,
    )
    board = make_board(encoded, rounds=rounds, seed=seed, anchor=anchor, feature_names=names)
    return replace(board, warnings=warnings + board.warnings + file.advice())


def _counted_votes(file: DataFile) -> tuple[list[VoteRecord], list[str]]:
    keys = VoteKeys()
    with file.naming_errors():
        votes = [one for one in file.records() if isinstance(one, VoteRecord) and keys.key(one)]
    kinds = {vote.source_kind or SourceKind.PEOPLE for vote in votes}
    # A judge's file can be rated, but its verdicts never pool with people's votes.
    has_people = not kinds.isdisjoint(MAIN_BOARD_KINDS)
    counted, left_out = [], Counter[str]()
    for vote in votes:
        if has_people and vote.source_kind not in (None, *MAIN_BOARD_KINDS):
            left_out["not_people"] += 1
        elif vote.excluded or not vote.blind:
            left_out["excluded" if vote.excluded else "not_blind"] += 1
        else:
            counted.append(vote)
    counted.sort(key=lambda vote: vote.time or _LATEST)
    simulated = [SIMULATED_WARNING] if SourceKind.SIMULATED in kinds else []
    return counted, [*simulated, *left_out_warnings(**left_out)]


def _prompts(votes: list[VoteRecord]) -> list[object]:
    """What tells prompts apart: the id, else the text or the id that other rows give it."""
    prompts = [vote.prompt for vote in votes]
    ids = {one.trimmed: (one.prompt_set, one.prompt_id) for one in prompts if one and one.prompt_id}
    return [
        one
        and (
            (one.prompt_set, one.prompt_id) if one.prompt_id else ids.get(one.trimmed, one.trimmed)
        )
        for one in prompts
    ]


def _style(file: DataFile, votes: list[VoteRecord]) -> tuple[Floats, list[str]]:
    if not any(vote.answer_a or vote.answer_b for vote in votes):
        raise BadFile(file.name, "--style needs the answers, in answer_a and answer_b columns.")

    def measured(turns: tuple[str, ...]) -> list[int]:
        return measure_style("\n".join(map(final_answer, turns)))

    features, kept = contrasts(
        [measured(vote.answer_a) for vote in votes], [measured(vote.answer_b) for vote in votes]
    )
    return features, [name for name, varies in zip(STYLE_FEATURES, kept, strict=True) if varies]
