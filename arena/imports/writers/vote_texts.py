"""Finding or adding the prompts and answers that votes are about."""

from dataclasses import dataclass

import numpy as np

from arena.arenas.models.loads import Load
from arena.formats.records import PromptFields, VoteRecord
from arena.formats.vote_batch import VoteBatch
from arena.imports.report import ImportReport
from arena.imports.writers.answers import AnswerWriter, Offered
from arena.imports.writers.known_prompts import MOST_REMEMBERED
from arena.imports.writers.matches import Match
from arena.imports.writers.names import Names
from arena.imports.writers.prompts import PromptIndex
from arena.messages.contexts import has_context
from ratings.arrays import Ints
from ratings.numbering import Coded, first_places

REFUSED = -1
_ANSWER_FIELDS = ("answer_a", "answer_b", "on_stored_answers")


@dataclass(slots=True)
class _Pending:
    record: VoteRecord
    match: Match | None = None
    answer_a: int | None = None
    answer_b: int | None = None


def needs_each_row(batch: VoteBatch) -> bool:
    """Tell whether votes have answers, or context that may be their models' own."""
    if any(any(batch[name].values) for name in _ANSWER_FIELDS):
        return True
    prompts = filter(None, batch["prompt"].values)
    return any(one.context or (one.messages and has_context(one.messages)) for one in prompts)


class VoteTexts:
    def __init__(
        self, load: Load, report: ImportReport, prompts: PromptIndex, names: Names
    ) -> None:
        self._load, self._report, self._prompts, self._names = load, report, prompts, names
        self._answers = AnswerWriter(load, report, prompts, names)
        self._without_text: dict[PromptFields | None, int] = {}

    def link(self, batch: VoteBatch) -> tuple[VoteBatch, dict[str, Coded]]:
        """Return the votes whose prompt is not refused, with their prompt's and answers' ids.

        Their models are added too, as the answers need them.
        """
        if not needs_each_row(batch):
            prompts = self._prompt_ids(batch)
            kept = np.flatnonzero(prompts.array(lambda pk: pk != REFUSED, bool))
            if len(kept) < len(batch):
                batch, prompts = batch.take(kept), prompts.take(kept)
            self._add_models(batch)
            none = prompts.map(lambda _: None)
            return batch, {"prompt": prompts, "answer_a": none, "answer_b": none}

        votes = self._with_prompts(batch.records())
        kept = np.flatnonzero([bool(one.match or not one.record.prompt) for one in votes])
        batch, votes = batch.take(kept), [votes[place] for place in kept.tolist()]
        self._add_models(batch)
        self._link_answers(votes)
        return batch, {
            "prompt": Coded.of([one.match and one.match.prompt.pk for one in votes]),
            "answer_a": Coded.of([one.answer_a for one in votes]),
            "answer_b": Coded.of([one.answer_b for one in votes]),
        }

    def _add_models(self, batch: VoteBatch) -> None:
        """In the order in which the rows name them."""
        firsts = [
            (int(place), side, name)
            for side in ("model_a", "model_b")
            for name, place in zip(batch[side].values, _firsts(batch[side]), strict=True)
        ]
        self._names.add_models(self._load, self._report, (name for *_, name in sorted(firsts)))

    def _prompt_ids(self, batch: VoteBatch) -> Coded:
        """Resolve each distinct prompt by its first row."""
        if len(self._without_text) > MOST_REMEMBERED:
            self._without_text = {}
        prompts = batch["prompt"]
        ids = [self._without_text.get(one) for one in prompts.values]
        is_unknown = np.array(
            [not pk and bool(one) for pk, one in zip(ids, prompts.values, strict=True)]
        )
        firsts = np.sort(_firsts(prompts)[is_unknown])
        found = self._with_prompts(batch.take(firsts).records())
        for code, vote in zip(prompts.codes[firsts].tolist(), found, strict=True):
            pk = ids[code] = vote.match.prompt.pk if vote.match else REFUSED
            if vote.match and not prompts.values[code].messages:
                self._without_text[prompts.values[code]] = pk
        column = Coded(ids, prompts.codes)
        if REFUSED in ids:
            refused = np.flatnonzero(column.array(lambda pk: pk == REFUSED, bool))
            others = batch.take(np.setdiff1d(refused, firsts))
            self._with_prompts(others.records())  # so that each is refused under its own number
        return column

    def _with_prompts(self, records: list[VoteRecord]) -> list[_Pending]:
        votes = list(map(_Pending, records))
        named = [vote for vote in votes if vote.record.prompt]
        matches = self._prompts.resolve(self._load, self._report, [one.record for one in named])
        for vote, match in zip(named, matches, strict=True):
            vote.match = match
        return votes

    def _link_answers(self, votes: list[_Pending]) -> None:
        offers, places, joins = [], [], []
        for vote in votes:
            record = vote.record
            if not (record.answer_a or record.answer_b or record.on_stored_answers):
                continue
            if vote.match is None:
                self._report.note(
                    "Vote added without its answers, for lack of a prompt", record.row
                )
                continue
            for side, model, messages, opening in (
                ("answer_a", record.model_a, record.answer_a, record.opening_a),
                ("answer_b", record.model_b, record.answer_b, record.opening_b),
            ):
                slot = vote.match.prompt.pk, self._names.models[model]
                if messages:
                    answer = vote.match.answer(record, messages, opening)
                    offers.append(
                        Offered(
                            record.row, model, slot, answer, is_withdrawn=side in record.withdrawn
                        )
                    )
                    places.append((vote, side))
                elif record.on_stored_answers:
                    joins.append((vote, side, slot))
        for (vote, side), kept in zip(places, self._answers.store(offers), strict=True):
            setattr(vote, side, kept.pk)
        only = self._answers.only_answers(slot for _, _, slot in joins)
        for vote, side, slot in joins:
            setattr(vote, side, only.get(slot))


def _firsts(column: Coded) -> Ints:
    return first_places(column.codes, len(column.values))
