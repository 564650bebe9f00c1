"""What a report card is worked out from: a source's votes, its ranking and its answers."""

from dataclasses import dataclass, replace

import numpy as np
from django.db.models import Count

from arena.arenas.exclusions import excluded_in
from arena.arenas.models.arenas import Arena
from arena.arenas.models.boards import Board
from arena.arenas.models.prompts import Answer
from arena.arenas.models.votes import ON_MAIN_BOARD, Source
from arena.arenas.queries import canonical_contestants, contestants_of
from arena.boards.score_votes import MOST_CONTESTS, rests_on_scores
from arena.evals.scorecards.sheet import Sheet
from arena.formats.records import SourceKind
from arena.grading.queries import grader_of, marks_of, metric_of, score_sources
from arena.judging.models import Judge
from arena.report_cards.matching import counted_votes
from ratings.arrays import Ints
from ratings.judging.pairs import Placed, one_per_pair
from ratings.judging.rankings import Merit, merits_of


@dataclass(frozen=True)
class CardEvidence:
    source: Source | None  # None for people's votes
    votes: Placed
    merits: dict[str, Merit]
    sheet: Sheet | None = None  # if its votes are scores

    @property
    def pairs(self) -> Placed:
        """A judge has one say on a pair, and people one each."""
        is_merged = self.source and self.source.stands_apart and not self.sheet
        return one_per_pair(self.votes) if is_merged else self.votes

    @property
    def measure(self) -> str:
        return "score" if self.sheet else "rating"

    @property
    def is_sample(self) -> bool:
        if self.sheet is None:
            return False
        entrants = (~np.isnan(self.sheet.values)).sum(axis=0)
        return bool((entrants * (entrants - 1) // 2).sum() > MOST_CONTESTS)


def evidence_of(arena: Arena, source: Source | None, in_batches: bool = False) -> CardEvidence:
    votes = counted_votes(arena, source, in_batches)
    if source is None or not rests_on_scores(Board(arena=arena, source=source)):
        return CardEvidence(source, votes, merits_of(votes.votes))
    excluded = excluded_in(arena).prompts
    marks = (one for one in marks_of(source) if one.item not in excluded)
    sheet = Sheet.of(marks, {}, metric=metric_of(grader_of(source)))
    return CardEvidence(source, votes, _means(sheet), sheet)


def peoples_evidence(arena: Arena, in_batches: bool) -> CardEvidence:
    """Their votes, or else their largest source of scores."""
    if len((found := evidence_of(arena, None, in_batches)).votes):
        return found
    scored = score_sources(arena).filter(ON_MAIN_BOARD)
    largest = scored.annotate(size=Count("scores")).order_by("-size", "pk").first()
    return evidence_of(arena, largest, in_batches) if largest else found


def _means(sheet: Sheet) -> dict[str, Merit]:
    found = {}
    for place, name in enumerate(sheet.models):
        if len(scores := sheet.scores(place, ~np.isnan(sheet.values[place]))):
            mean = sheet.metric(scores.sum(axis=0)) if sheet.metric else scores.mean()
            # Means of the same scores in another order must tie.
            found[name] = Merit(float(f"{float(mean):.12g}"))
    return found


class AnswerIndex:
    """A vote that came without its answers takes the model's answer to the prompt, if there is
    just one."""

    def __init__(self, arena: Arena) -> None:
        answers = Answer.objects.visible().filter(contestant__arena=arena)
        rows = list(answers.values_list("pk", "prompt", "contestant", "style__0", "is_withdrawn"))
        names = {pk: one.name for pk, one in canonical_contestants(arena).items()}
        self.slots: dict[int, tuple[int, str]] = {}
        self._lengths: dict[int, int] = {}
        self._only: dict[tuple[int, str], int] = {}
        for pk, prompt, model, length, is_withdrawn in rows:
            if model in names:
                self.slots[pk] = slot = prompt, names[model]
                self._lengths[pk] = int(length)
                if not is_withdrawn:
                    self._only[slot] = 0 if slot in self._only else pk

    def filled(self, placed: Placed) -> Placed:
        prompts = placed.prompt.tolist()
        only = [
            [self._only.get(slot, 0) for slot in zip(prompts, names, strict=True)]
            for names in placed.names
        ]
        answers = np.where(placed.answers, placed.answers, np.array(only, np.int64).T)
        return replace(placed, answers=answers)

    def longer(self, placed: Placed) -> Ints:
        """1 where side A's answer has more characters, -1 where B's has, and else 0."""
        sides = placed.answers.T.tolist()
        a, b = (np.array([self._lengths.get(pk, np.nan) for pk in side]) for side in sides)
        return (a > b).astype(np.int64) - (a < b)


def judges_behind(source: Source) -> list[Judge]:
    """Those whose verdicts are the source's: a panel's members. None, if it was imported."""
    judge = Judge.objects.filter(source=source).first()
    return [] if judge is None else list(judge.members.order_by("pk")) or [judge]


def own_models(source: Source) -> list[str]:
    """The models that are the judge itself, whatever their case and punctuation."""
    if source.kind != SourceKind.JUDGE:
        return []
    names = [one.model.name for one in judges_behind(source) if one.model] or [source.name]
    wanted = set(map(_bare, names))
    return sorted(
        {
            one.canonical.name
            for one in contestants_of(source.arena)
            if wanted & {_bare(one.name), _bare(one.loaded_name)}
        }
    )


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name
