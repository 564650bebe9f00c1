"""A game from one of the player's replies to their next turn, or to its end."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from django.utils import timezone

from arena.endpoints.billing import PendingCall, billing_of
from arena.endpoints.models.endpoints import Endpoint
from arena.evals.asking import Client
from arena.evals.games.base import Eval, Sample, UnreadableReply, sample_seed
from arena.evals.games.dialogue import Move, Table
from arena.evals.games.people import terms_of
from arena.evals.solvers.base import Person, PersonsTurn, Solver
from arena.evals.solvers.plain import Plain
from arena.live import clients
from arena.live.leased_tasks import in_database
from arena.play import outcomes
from arena.play.models import HumanGame
from arena.providers import ProviderError
from arena.util.errors import OverBudget

logger = logging.getLogger(__name__)
WRITE_THREAD = ThreadPoolExecutor(1, "play-writes")


@dataclass(frozen=True, eq=False)
class GameTurn:
    play: HumanGame
    game: Eval
    opponent: Endpoint
    helper: Endpoint  # takes any third role, such as the judge's

    async def run(self) -> None:
        try:
            if await self._passes_moderation():
                await self._play_on()
        except OverBudget:
            await self.stall(HumanGame.Setback.BUDGET)
        except ProviderError as error:
            if self.play.is_unscreened:
                logger.warning("The moderation endpoint failed, so a reply was not sent: %s", error)
            await self.stall()

    async def stall(
        self, setback: HumanGame.Setback = HumanGame.Setback.FAILED, **changes: Any
    ) -> None:
        await self.save(state=HumanGame.State.STALLED, setback=setback, **changes)

    async def save(self, **changes: Any) -> None:
        await in_database(WRITE_THREAD, outcomes.save, self.play, **changes)

    async def _passes_moderation(self) -> bool:
        play = self.play
        if not play.is_unscreened:
            return True
        reply = play.moves[-1]["output"]
        if await clients.flagged_for(reply):
            await self.save(
                state=HumanGame.State.YOUR_TURN,
                setback=HumanGame.Setback.REFUSED,
                is_unscreened=False,
                moves=play.moves[:-1],
                lines=play.lines[:-1],
                refused=[*play.refused, reply],
            )
            return False
        play.is_unscreened = False
        await self.save(is_unscreened=False)
        return True

    async def _play_on(self) -> None:
        """As `play_sample` does, but the lines are wanted at every pause."""
        play, sample = self.play, Sample(**self.play.sample)
        seed, moves = sample_seed(play.offer.seed, sample), [Move(**one) for one in play.moves]
        table = Table(self._players(), seed, moves, self._keep, play.offer.material)
        try:
            result = await self.game.play(sample, table)
        except PersonsTurn:
            lines = list(map(asdict, table.lines))
            await self.save(state=HumanGame.State.YOUR_TURN, lines=lines, asked_at=timezone.now())
        except UnreadableReply:
            # Were the helper's replies kept, the next try would stumble on them again.
            while moves and moves[-1].role not in (self.game.roles[0], terms_of(self.game).role):
                moves.pop()
            await self.stall(moves=list(map(asdict, moves)))
        else:
            lines = list(map(asdict, table.lines))
            await in_database(WRITE_THREAD, outcomes.finish, play, self.game, result, lines=lines)

    async def _keep(self, moves: Sequence[Move]) -> None:
        await self.save(moves=list(map(asdict, moves)))

    def _players(self) -> dict[str, Solver]:
        players: dict[str, Solver] = {}
        for place, role in enumerate(self.game.roles):
            endpoint = self.helper if place else self.opponent
            temperature = self.game.temperatures.get(role)
            if endpoint.temperature is None:  # a model that has none may refuse any
                temperature = None
            players[role] = Plain(self._client(endpoint, as_contestant=not place), temperature)
        return players | {terms_of(self.game).role: Person()}

    def _client(self, endpoint: Endpoint, as_contestant: bool) -> Client:
        """Make a client that uses the live battles' connections, within the day's budgets."""
        settings = endpoint.settings()
        if not as_contestant:
            settings = replace(settings, system_prompt="")
        billing = billing_of(endpoint, self._charge, self._settle)
        connect = partial(clients.connected, endpoint)
        client = Client(endpoint.contestant.name, settings, billing=billing, connect=connect)
        client.may_drop_temperature = False
        return client

    async def _charge(self, call: PendingCall) -> None:
        await in_database(WRITE_THREAD, outcomes.begin_call, self.play, call)

    async def _settle(self, call: PendingCall) -> None:
        await asyncio.shield(in_database(WRITE_THREAD, outcomes.end_call, self.play, call))
