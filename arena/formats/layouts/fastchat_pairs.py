"""FastChat's judgments of pairs, as in MT-Bench's gpt-4_pair.jsonl."""

from arena.formats import plain
from arena.formats.json_cells import dig
from arena.formats.layouts.rankings import as_ranking
from arena.formats.records import PromptMatch, SourceKind, VoteRecord
from arena.formats.row import Row
from arena.util.names import quoted

COLUMNS = ("model_1", "model_2", "g1_winner", "g2_winner")
_WINNERS = {"model_1": "model_a", "model_2": "model_b", "tie": "tie"}


def read_judgment(row: Row) -> list[VoteRecord]:
    """The judge saw the pair in both orders. As in FastChat, a model must win both games."""
    games = [row.name("g1_winner"), row.name("g2_winner")]
    if "error" in games:
        return row.skip("A game with no verdict")
    for winner in games:
        if winner not in _WINNERS:
            raise row.error(f"a game's winner is {quoted(winner)}; use {', '.join(_WINNERS)}.")
    vote = row.filled(
        model_a=row.required_name("model_1"),
        model_b=row.required_name("model_2"),
        winner=_WINNERS[games[0]] if games[0] == games[1] else "tie",
        prompt=row.raw("question"),
        answer_a=row.raw("answer_1"),
        answer_b=row.raw("answer_2"),
        time=row.raw("tstamp"),
        source=_judge(row),
        source_kind=SourceKind.JUDGE,
    )
    # Like a ranking of two, a verdict from both orders has no sides.
    votes = plain.read_logged_vote(as_ranking(vote), PromptMatch.BOTH)
    for one in votes:
        one.on_stored_answers = one.prompt is not None
    return votes


def _judge(row: Row) -> object:
    """`judge` lists the model with the name of its prompt."""
    judge = row.nested(row.first_of("judge_model") or "judge")
    return dig(judge, 0) if isinstance(judge, list) else judge
