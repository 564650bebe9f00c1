import asyncio
import json
from dataclasses import asdict

from arena.evals.games.base import play_sample
from arena.evals.solvers.base import Solved


class Script:
    """Says its lines in turn, and the last one from then on."""

    def __init__(self, *lines):
        self.lines, self.states = lines, []

    async def solve(self, state):
        line = self.lines[min(len(self.states), len(self.lines) - 1)]
        self.states.append(state)
        if isinstance(line, Exception):
            raise line
        return Solved(line)

    @property
    def heard(self):
        return [one.text for one in self.states[-1].messages if one.role == "user"]

    @property
    def knew(self):
        return "\n".join([self.states[-1].description, *self.heard])


def play(game, sample, *scripts, **more):
    """A scored game is also replayed with nobody at the table, and must come out the same."""
    played = asyncio.run(
        play_sample(game, sample, dict(zip(game.roles, scripts, strict=False)), **more)
    )
    if played.result:
        assert (
            asyncio.run(play_sample(game, sample, {}, **more | {"moves": played.moves})) == played
        )
        assert list(played.result.scores) == game.measures_of(sample)
        assert json.loads(json.dumps(asdict(played.result))) == asdict(played.result)
    return played
