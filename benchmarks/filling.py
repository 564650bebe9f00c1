"""Filling a new arena with simulated answers and votes in SQL. Runs inside the site."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper

import arena as package
from arena.arenas.access import arena_by_slug
from arena.arenas.actions import contents_changed
from arena.arenas.models.prompts import Prompt
from arena.arenas.models.voters import Voter
from arena.db.bulk import roomy_cache
from arena.messages.answers import answer_of
from arena.messages.items import item_of
from arena.messages.serialize import to_json
from arena.text.style import BLANK_STYLE

VOTERS = 50_000
_VOTES = """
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
# Each is one of the demo's answers with a line of its own, so that no two are the same text.
_ANSWERS = """
    INSERT INTO arena_answer (
        prompt_id, contestant_id, sample, messages, opening, digest, wording, is_blank,
        names_author, style, is_withdrawn, endings
    )
    WITH RECURSIVE counted (n) AS (
        SELECT 0 UNION ALL SELECT n + 1 FROM counted WHERE n + 1 < {prompts} * {models}
    )
    SELECT {prompt} + n / {models}, {model} + n % {models}, 0,
        CAST(start || n || '"}}]' AS {json}), '[]', {digest}, {digest}, false, false, '{style}',
        false, '[]'
    FROM counted JOIN texts ON place = n % {texts}
"""
_DIALECTS = {
    "sqlite": {
        "random": "abs(random() / 4)",
        "time": "datetime(1700000000 + n, 'unixepoch')",
        "json": "text",
        "digest": "lower(hex(randomblob(16)))",
    },
    "postgresql": {
        "random": "floor(random() * 1e9)::int",
        "time": "to_timestamp(1700000000 + n)",
        "json": "jsonb",
        "digest": "md5(n::text)",
    },
}
# For each index or foreign key of the votes, the statements that drop it and make it again.
_REMAKING = {
    "sqlite": """
        SELECT 'DROP INDEX ' || name, sql FROM sqlite_master
        WHERE type = 'index' AND tbl_name = 'arena_vote' AND sql IS NOT NULL
    """,
    "postgresql": """
        SELECT 'DROP INDEX ' || indexname, indexdef FROM pg_indexes
        WHERE tablename = 'arena_vote' AND indexdef NOT LIKE 'CREATE UNIQUE%'
        UNION ALL SELECT 'ALTER TABLE arena_vote DROP CONSTRAINT ' || conname,
            'ALTER TABLE arena_vote ADD CONSTRAINT ' || conname || ' ' || pg_get_constraintdef(oid)
        FROM pg_constraint WHERE conrelid = 'arena_vote'::regclass AND contype = 'f'
    """,
}


def fill(slug: str, votes: int, prompts: int) -> None:
    """Every model answers every prompt. The database is new, so ids run without gaps."""
    arena = arena_by_slug(slug)
    with roomy_cache(), transaction.atomic(), connection.cursor() as cursor:
        asked = Prompt.objects.bulk_create(
            Prompt(arena=arena, messages=item_of([f"Simulated prompt {at}"]), digest=f"{at:032x}")
            for at in range(prompts)
        )
        voters = Voter.objects.bulk_create(
            Voter(arena=arena, imported_name=f"filled-{at}") for at in range(min(VOTERS, votes))
        )
        given: dict[str, object] = {
            **_DIALECTS[connection.vendor],
            "arena": arena.pk,
            "prompt": asked[0].pk,
            "voter": voters[0].pk,
            "votes": votes,
            "prompts": prompts,
            "voters": len(voters),
            "source": arena.sources.earliest("pk").pk,
            "model": arena.contestants.earliest("pk").pk,
            "models": arena.contestants.count(),
            "style": json.dumps(BLANK_STYLE),
            "texts": _store_texts(cursor),
        }
        with _without_indexes(cursor):
            cursor.execute(_VOTES.format(**given))
        cursor.execute(_ANSWERS.format(**given))
        contents_changed(arena)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # as it soon would by itself


def _store_texts(cursor: CursorWrapper) -> int:
    with (Path(package.__file__).parent / "demo" / "answers.jsonl").open(encoding="utf-8") as file:
        texts = [f"{json.loads(line)['answer']}\n\nSimulated answer " for line in file]
    cursor.execute("CREATE TEMPORARY TABLE texts (place integer PRIMARY KEY, start text)")
    stored = (json.dumps(to_json(answer_of([text]))) for text in texts)
    rows = [(place, one.removesuffix('"}]')) for place, one in enumerate(stored)]
    cursor.executemany("INSERT INTO texts VALUES (%s, %s)", rows)
    return len(rows)


@contextmanager
def _without_indexes(cursor: CursorWrapper) -> Iterator[None]:
    """Making them afterwards is many times quicker than keeping them up."""
    if connection.vendor == "postgresql":
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # pending checks would block ALTER TABLE
    cursor.execute(_REMAKING[connection.vendor])
    statements = cursor.fetchall()
    for drop, _ in statements:
        cursor.execute(drop)
    yield
    for _, make in statements:
        cursor.execute(make)
