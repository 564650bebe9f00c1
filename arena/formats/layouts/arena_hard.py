"""Arena-Hard's newer question file, and its judgments in both layouts."""

import re
from dataclasses import replace

from arena.formats import plain
from arena.formats.json_cells import dig
from arena.formats.questions import Choice, FileQuestion
from arena.formats.records import PromptMatch, PromptRecord, SourceKind, VoteRecord
from arena.formats.row import Row
from arena.util.digests import text_digest
from arena.util.names import quoted

FIRST_BASELINE = "gpt-4-0314"
STRONG_WIN_WEIGHT = 3  # Arena-Hard counts >> as this many wins
_WINNERS = {
    **dict.fromkeys(("A>>B", "A>B", "B<A", "B<<A"), "model_a"),
    **dict.fromkeys(("B>>A", "B>A", "A<B", "A<<B"), "model_b"),
    **dict.fromkeys(("A=B", "B=A"), "tie"),
}
# What the judge was shown: the prompt, then each answer, between these.
_MARKERS = (
    "<|User Prompt|>\n",
    "\n\n<|The Start of Assistant A's Answer|>\n",
    "\n<|The End of Assistant A's Answer|>\n\n<|The Start of Assistant B's Answer|>\n",
    "\n<|The End of Assistant B's Answer|>",
)
_BETWEEN_MARKERS = re.compile("|".join(map(re.escape, _MARKERS)))


def read_question(row: Row) -> list[PromptRecord]:
    return plain.read_prompt(row.filled(prompt_id=row.raw("uid")))


def read_judgment(row: Row) -> list[VoteRecord]:
    """A vote per game. The baseline is A in the first and B in the second."""
    model = row.required_name("model")
    baseline = row.name("baseline") or row.reading.options.baseline
    if not baseline:
        raise FileQuestion(
            "These verdicts do not say which model they compare with. Choose it below, or name "
            "another baseline (--baseline MODEL).",
            Choice(f"{FIRST_BASELINE}, Arena-Hard's default", {"baseline": FIRST_BASELINE}),
        )
    question = row.identifier("uid") or row.required_name("question_id")
    games = [row.part(one, "games") for one in row.items("games")]
    # The version that writes a uid counts a question only if it was judged in both orders.
    lacks_a_game = row.has("uid") and not all(game.name("score") for game in games)
    votes = []
    for place, game in enumerate(games):
        if not (score := game.name("score").replace(" ", "").upper()):
            row.skip("A game with no verdict")
            continue
        if score not in _WINNERS:
            raise row.error(f"the score {quoted(score)} is not a verdict such as A>B or A=B.")
        if lacks_a_game:
            row.discount("A game whose other order has no verdict")
        sides = (model, baseline) if place % 2 else (baseline, model)
        vote = row.filled(
            model_a=sides[0],
            model_b=sides[1],
            winner=_WINNERS[score],
            prompt_id=question,
            source=row.required_name("judge"),
            source_kind=SourceKind.JUDGE,
            weight=STRONG_WIN_WEIGHT if ">>" in score or "<<" in score else None,
            excluded=lacks_a_game,
            **_texts(game),
        )
        digest = text_digest([question, sides, score])
        read = plain.read_logged_vote(vote, PromptMatch.BOTH)
        votes += [replace(one, digest=digest) for one in read]
    return votes


def _texts(game: Row) -> dict[str, object]:
    """Nothing if the judge was asked in another way."""
    shown = game.raw("user_prompt") or dig(game.raw("prompt"), -1, "content")
    if not isinstance(shown, str) or tuple(_BETWEEN_MARKERS.findall(shown)) != _MARKERS:
        return {}
    _, prompt, answer_a, answer_b, _ = _BETWEEN_MARKERS.split(shown)
    return {"prompt": prompt, "answer_a_turns": [answer_a], "answer_b_turns": [answer_b]}
