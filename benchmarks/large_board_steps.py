"""The parts of `large_board` that run inside the site."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import import_module

from django.db import connection, transaction

from arena.actions.arenas import contents_changed
from arena.actions.battles import record_vote
from arena.actions.boards import refit
from arena.actions.bulk import roomy_cache
from arena.models import Answer, Prompt, Voter
from arena.queries.arenas import arena_by_slug
from arena.queries.boards import board_of
from arena.queries.held_votes import forget_votes, votes_of
from arena.queries.vote_columns import STORED
from ratings.outcomes import Outcome

PROMPTS, VOTERS = 20_000, 50_000
_FILL = """
    INSERT INTO arena_vote (
        arena_id, source_id, key, contestant_a_id, contestant_b_id, outcome, weight, prompt_id,
        voter_id, is_blind, is_excluded, time, received_at
    )
    WITH RECURSIVE drawn (n, a, b, luck) AS (
        SELECT 1, {random}, {random}, {random}
        UNION ALL SELECT n + 1, {random}, {random}, {random} FROM drawn WHERE n < {votes}
    )
    SELECT {arena}, {source}, CAST(1000000000 + n AS text),
        {model} + a % {models}, {model} + (a + 1 + b % ({models} - 1)) % {models},
        CASE WHEN luck % 10 < 3 THEN 'tie'
            WHEN luck / 10 % (2 * {models}) < {models} / 2 + a % {models} THEN 'a' ELSE 'b' END,
        1, {prompt} + {random} % {prompts}, {voter} + {random} % {voters}, true, false,
        {time}, {time}
    FROM drawn
"""
_DIALECTS = {
    "sqlite": {"random": "abs(random() / 4)", "time": "datetime(1700000000 + n, 'unixepoch')"},
    "postgresql": {"random": "floor(random() * 1e9)::int", "time": "to_timestamp(1700000000 + n)"},
}


def fill(slug: str, votes: int) -> None:
    """The database is new, so each table's ids run without gaps."""
    arena = arena_by_slug(slug)
    with roomy_cache(), transaction.atomic(), connection.cursor() as cursor:
        prompts = Prompt.objects.bulk_create(
            Prompt(arena=arena, external_id=f"filled-{at}") for at in range(min(PROMPTS, votes))
        )
        voters = Voter.objects.bulk_create(
            Voter(arena=arena, imported_name=f"filled-{at}") for at in range(min(VOTERS, votes))
        )
        ids = {"arena": arena.pk, "prompt": prompts[0].pk, "voter": voters[0].pk}
        ids["source"] = arena.sources.earliest("pk").pk
        ids["model"] = arena.contestants.earliest("pk").pk
        sizes = {"votes": votes, "prompts": len(prompts), "voters": len(voters)}
        sizes["models"] = arena.contestants.count()
        cursor.execute(_FILL.format(**ids, **sizes, **_DIALECTS[connection.vendor]))
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")  # as it soon would by itself
        contents_changed(arena)


def measure(slug: str) -> None:
    import_module("choix")  # as a worker does when it starts
    arena = arena_by_slug(slug)
    board = board_of(arena)
    _export()  # so that all find the table in memory
    times = {"export (baseline)": _timed(_export), "reading alone": _timed(lambda: votes_of(board))}
    forget_votes()
    times["cold refit"] = _timed(lambda: refit(board.pk))
    a, b = Answer.objects.filter(prompt=Answer.objects.earliest("pk").prompt)[:2]
    with transaction.atomic():
        record_vote(arena, arena.voters.earliest("pk").pk, a, b, Outcome.A, True)
    times["refit after a vote"] = _timed(lambda: refit(board.pk))
    contents_changed(arena)
    times["refit after a setting"] = _timed(lambda: refit(board.pk))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    print(json.dumps({"times": times, "peak": peak}))


def _export() -> None:
    query = f"SELECT {', '.join(STORED)} FROM arena_vote"
    if connection.vendor == "sqlite":
        command = ["sqlite3", "-csv", str(connection.settings_dict["NAME"]), query]
    else:
        command = ["psql", os.environ["DATABASE_URL"], "-c", f"COPY ({query}) TO STDOUT"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def _timed(job: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of this process and its children. PostgreSQL's are not counted."""
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    job()
    return time.perf_counter() - start, sum(os.times()[:4]) - cpu
