"""Storing transcripts, and the answers, scores and votes that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from arena.arenas.actions import lock_arena
from arena.arenas.answers import measured_answer
from arena.arenas.models.contestants import Contestant
from arena.arenas.models.prompts import Answer
from arena.arenas.models.scores import Score
from arena.arenas.models.votes import Source, Vote
from arena.arenas.sources import new_source
from arena.endpoints.actions import contestant_called
from arena.eval_runs.models import EvalPairing, Evaluation, Measurement, Transcript
from arena.eval_runs.queries import contestant_for, task_ids
from arena.evals.games.base import Played
from arena.evals.games.dialogue import Move
from arena.evals.runs.plans import Pairing, PlannedGame, Player, RunPlan
from arena.evals.runs.reports import scores_of, share_in, winner_by
from arena.evals.runs.transcripts import answer_text
from arena.formats.records import SourceKind
from arena.messages.answers import answer_of
from arena.text.printable import as_stored, storable


class Note(NamedTuple):
    match: PlannedGame
    moves: Sequence[Move]
    played: Played | None = None  # once it has ended


@dataclass(frozen=True)
class _Place:
    """Where one pairing's results go."""

    contestant: Contestant
    lineup: EvalPairing
    sources: dict[str, Source]  # by measure


class TranscriptStore:
    """Of one run. Making it adds the contestants and the sources that the run needs."""

    @transaction.atomic
    def __init__(self, evaluation: Evaluation, plan: RunPlan) -> None:
        self._evaluation, self._game = evaluation, plan.entry.game
        self._arena = lock_arena(evaluation.arena)
        prompts = dict(evaluation.tasks.values_list("pk", "prompt"))
        pairs = zip(plan.entry.samples, task_ids(evaluation), strict=True)
        self._tasks = {sample.id: (pk, prompts[pk]) for sample, pk in pairs}
        self._measures = {name for one in plan.samples for name in self._game.measures_of(one)}
        self._places = {pairing: self._place(pairing) for pairing in plan.pairings}
        has_rivals = any(partner not in (None, player) for player, partner in plan.pairings)
        if self._game.rival and has_rivals and evaluation.games is None:
            evaluation.games = new_source(self._arena, SourceKind.GAME, evaluation.name)
            evaluation.save(update_fields=["games"])

    @property
    def sources(self) -> set[Source]:
        scored = {source for place in self._places.values() for source in place.sources.values()}
        return scored | set(filter(None, [self._evaluation.games]))

    def store(self, notes: list[Note]) -> None:
        """A result that is in stands, should a worker that lost its lease bring another."""
        if not notes or not Evaluation.objects.filter(pk=self._evaluation.pk).exists():
            return
        rows = [(note, self._transcript(note)) for note in notes]
        stored = Transcript.objects.filter(task__in={row.task_id for _, row in rows})
        ended = set(stored.filter(result__isnull=False).values_list("lineup", "task", "contestant"))
        rows = [(n, t) for n, t in rows if (t.lineup_id, t.task_id, t.contestant_id) not in ended]
        Transcript.objects.bulk_create(
            [row for _, row in rows],
            update_conflicts=True,
            unique_fields=["lineup", "task", "contestant"],
            update_fields=["moves", "lines", "result", "error"],
        )
        endings = [(note.match, note.played) for note, _ in rows if note.played]
        Score.objects.bulk_create(
            [score for ending in endings for score in self._scores(*ending)],
            update_conflicts=True,
            unique_fields=["source", "prompt", "contestant", "sample"],
            update_fields=["value", "is_valid", "extracted", "reason"],
        )
        answers = [self._answer(match, played) for match, played in endings if played.result]
        Answer.objects.bulk_create(answers, ignore_conflicts=True)
        votes = filter(None, (self._vote(*ending) for ending in endings))
        Vote.objects.bulk_create(list(votes), ignore_conflicts=True)

    def _contestant(self, player: Player) -> Contestant:
        known = contestant_for(self._arena, player)
        return contestant_called(self._arena, known.name if known else player.name)

    def _place(self, pairing: Pairing) -> _Place:
        partner, lineups = (
            pairing.partner and self._contestant(pairing.partner),
            self._evaluation.lineups,
        )
        if (lineup := lineups.filter(partner=partner).first()) is None:
            last = lineups.aggregate(last=Max("number", default=-1))["last"]
            lineup = lineups.create(partner=partner, number=last + 1)
        sources = {one.measure: one.source for one in lineup.measurements.select_related("source")}
        for name, measure in self._game.measures.items():
            if name in self._measures and name not in sources:
                words = [self._evaluation.name]
                words += [f"with {partner or 'itself'}"] * (len(self._game.roles) > 1)
                words += [f"({measure.label})"] * (len(self._game.measures) > 1)
                sources[name] = new_source(self._arena, SourceKind.GRADER, " ".join(words))
                Measurement.objects.create(
                    lineup=lineup, measure=name, source=sources[name], best=measure.best
                )
        return _Place(self._contestant(pairing.player), lineup, sources)

    def _transcript(self, note: Note) -> Transcript:
        """Its texts are from stored samples and from providers, so can all be stored."""
        place, played = self._places[note.match.pairing], note.played
        result = played.result if played else None
        return Transcript(
            lineup_id=place.lineup.pk,
            task_id=self._tasks[note.match.sample.id][0],
            contestant_id=place.contestant.pk,
            moves=[] if result else [vars(one) for one in note.moves],
            lines=[vars(one) for one in played.lines] if played else [],
            result=result and as_stored(vars(result)),
            error=storable(played.error) if played else "",
        )

    def _slot(self, match: PlannedGame) -> dict[str, Any]:
        place, (_, prompt) = self._places[match.pairing], self._tasks[match.sample.id]
        return {
            "prompt_id": prompt,
            "contestant_id": place.contestant.pk,
            "sample": place.lineup.number,
        }

    def _scores(self, match: PlannedGame, played: Played) -> list[Score]:
        result, sources = played.result, self._places[match.pairing].sources
        about = self._slot(match) | {
            "extracted": storable(result.extracted) if result else "",
            "reason": storable(result.reason if result else played.error),
        }
        scores = scores_of(self._game, match.sample, result).items()
        return [
            Score(
                source_id=sources[name].pk,
                value=value,
                is_valid=result.is_valid_for(name) if result else None,
                **about,
            )
            for name, value in scores
        ]

    def _answer(self, match: PlannedGame, played: Played) -> Answer:
        names = [one.model for one in match.pairing if one and one.model]
        text = storable(answer_text(self._game, played))
        return measured_answer(answer_of([text]), *names, **self._slot(match))

    def _vote(self, match: PlannedGame, played: Played) -> Vote | None:
        if (share := share_in(match, played.result)) is None:
            return None
        place, (task, prompt) = self._places[match.pairing], self._tasks[match.sample.id]
        return Vote(
            arena_id=self._arena.pk,
            source_id=self._evaluation.games_id,
            key=f"game-{task}-{place.contestant.pk}-{place.lineup.partner_id}",
            prompt_id=prompt,
            contestant_a_id=place.contestant.pk,
            contestant_b_id=place.lineup.partner_id,
            outcome=winner_by(share),
            share_a=None if share in (0, 0.5, 1) else share,
            time=timezone.now(),
        )
