"""An arena's contents in the plain columns."""

from collections.abc import Generator, Sequence

from arena.models import Answer, Arena, Prompt
from arena.queries.votes import votes_in_order
from ratings.outcomes import Outcome

ExportRow = dict[str, object]


def pseudonym(voter: int) -> str:
    return f"voter-{voter}"


def vote_rows(arena: Arena) -> Generator[ExportRow]:
    votes = votes_in_order(arena).select_related(
        *("contestant_a__merged_into", "contestant_b__merged_into"),
        *("prompt", "answer_a", "answer_b", "source"),
    )
    for vote in votes.iterator(chunk_size=1000):
        sides = vote.contestant_a, vote.contestant_b
        # A vote between two models that were merged keeps their own names, and counts nowhere.
        merged = sides[0].canonical == sides[1].canonical
        model_a, model_b = (side.name if merged else side.canonical.name for side in sides)
        yield {
            "model_a": model_a,
            "model_b": model_b,
            "winner": Outcome(vote.outcome).label,
            **_prompt_cells(vote.prompt),
            "voter": vote.voter_id and pseudonym(vote.voter_id),
            "time": (vote.time or vote.received_at).isoformat(),
            "vote_id": vote.key,
            **_turn_cells("answer_a", vote.answer_a.turns if vote.answer_a else ()),
            **_turn_cells("answer_b", vote.answer_b.turns if vote.answer_b else ()),
            "source": vote.source.name,
            "source_kind": vote.source.kind,
            "excluded": vote.is_excluded or merged,
            "blind": vote.is_blind,
            "weight": vote.weight,
            "share_a": vote.share_a,
        }


def answer_rows(arena: Arena) -> Generator[ExportRow]:
    answers = Answer.objects.visible().filter(contestant__arena=arena).order_by("pk")
    for answer in answers.select_related("contestant__merged_into", "prompt").iterator(1000):
        yield {
            "model": answer.contestant.canonical.name,
            **_prompt_cells(answer.prompt),
            "sample": answer.sample,
            **_turn_cells("answer", answer.turns),
        }


def _prompt_cells(prompt: Prompt | None) -> ExportRow:
    if prompt is None:
        return {}
    return {
        "prompt_set": prompt.prompt_set,
        "prompt_id": prompt.external_id,
        **_turn_cells("prompt", prompt.turns),
        "category": prompt.category,
        **_turn_cells("reference", prompt.reference),
    }


def _turn_cells(field: str, turns: Sequence[str]) -> ExportRow:
    return {field: turns[0] if turns else None, f"{field}_turns": turns if len(turns) > 1 else None}
