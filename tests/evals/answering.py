import asyncio
import json

from arena.evals.games.base import play_sample
from arena.evals.solvers import parse_solver
from tests.evals.judges.scripted import Scripted


def answered(entry, reply, sample=None, solver="plain"):
    """What was played, and the chats that the model was sent."""
    model = Scripted(reply)
    players = dict.fromkeys(entry.game.roles, parse_solver(solver).build(model, entry.examples))
    playing = play_sample(entry.game, sample or entry.samples[0], players, material=entry.material)
    return asyncio.run(playing), model.chats


def mark(entry, reply, sample=None):
    """The score, or None for an invalid answer."""
    result = answered(entry, reply, sample)[0].result
    return next(iter(result.scores.values())) if result.is_valid else None


def jsonl(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, rows)))
    return path
