"""Training items, for few-shot."""

from collections.abc import Sequence
from pathlib import Path

from arena.errors import UserError
from arena.evals.games.base import Eval, Sample
from arena.evals.solvers.few_shot import gist, question_of


def training_items(
    game: Eval, samples: Sequence[Sample], train: Path | None, is_starter: bool
) -> tuple[list[Sample], list[str]]:
    """Without any that is a test item, and a note if there were some."""
    if len(game.roles) > 1:
        if train:
            raise UserError(f"{game.name} has no worked examples, so leave out --train.")
        return [], []
    if train:
        items = game.samples(train)
    else:
        items = getattr(game, "starter_examples", list)() if is_starter else []
    tested = {gist(text) for sample in samples for text in (sample.text, question_of(sample))}
    kept = [item for item in items if not tested & {gist(item.text), gist(question_of(item))}]
    if len(kept) == len(items):
        return kept, []
    return kept, [f"Training items left out for being test items: {len(items) - len(kept):,}."]
