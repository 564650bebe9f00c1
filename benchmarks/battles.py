"""The processor time of a battle with its HTML, for MT-Bench's answers and for 1 MB traces.

    python -m benchmarks.battles [--only plain|large]

The calls go through the whole API in this process, on SQLite.
"""

import argparse
import io
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import django
from django.core.management import call_command
from django.test import Client
from django.test.utils import setup_test_environment

from benchmarks.tables import print_heading, print_row
from tests.support.installation import SHARED_DATA

VOTERS, BATTLES_EACH = 40, 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["plain", "large"])
    options = parser.parse_args()
    with TemporaryDirectory() as home:
        os.environ.update(
            ARENA_HOME=home,
            ARENA_VOTES_PER_MINUTE="0",
            DJANGO_SETTINGS_MODULE="arena.site.settings",
        )
        os.environ.pop("DATABASE_URL", None)
        django.setup()
        setup_test_environment()
        from arena.db.connect import prepare_database

        prepare_database()
        if options.only != "large":
            report_plain_battles()
        if options.only != "plain":
            report_large_traces()


def report_plain_battles() -> None:
    folder = SHARED_DATA / "mt-bench"
    files = [folder / "question.jsonl", *sorted(folder.glob("model_answer/*.jsonl"))[:4]]
    call_command(
        "load",
        *map(str, files),
        "--arena",
        "plain",
        "--public",
        stdout=io.StringIO(),
        stderr=io.StringIO(),
    )
    battles, votes = [], []
    for _ in range(VOTERS):
        client = Client()
        for _ in range(BATTLES_EACH):
            seconds, battle = _timed(partial(_battle, client, "plain"))
            battles.append(seconds)
            path = f"/api/v1/battles/{battle.json()['token']}/vote"
            votes.append(_timed(partial(client.post, path, {"choice": "a"}, "application/json"))[0])
    print_heading(f"{len(battles):,} plain battles of two turns", "Call", "Median")
    print_row("Battle", f"{1000 * statistics.median(battles):.3f} ms")
    print_row("Vote", f"{1000 * statistics.median(votes):.3f} ms")


def report_large_traces() -> None:
    from arena.arenas.actions import create_arena
    from arena.arenas.answers import measured_answer
    from arena.text.markdown import rendering_of
    from tests.support.agents import ASKED, large_answers, said

    print_heading("A 1 MB trace on each side", "Made of", "First time", "Again", "Response")
    answers = {model: large_answers(author=model) for model in ("P", "Q")}
    for number, name in enumerate(answers["P"]):
        arena = create_arena(f"large-{number}", is_public=True)
        prompt = arena.prompts.create(messages=ASKED, digest="asked")
        for model in answers:
            author = arena.contestants.create(name=model, loaded_name=model)
            answer = (*answers[model][name], *said(f"Done, says {model}."))
            measured_answer(answer, prompt=prompt, contestant=author).save()
        rendering_of.cache_clear()
        first, response = _timed(partial(_battle, Client(), arena.slug))
        again, _ = _timed(partial(_battle, Client(), arena.slug))
        print_row(name, f"{first:.2f} s", f"{again:.2f} s", f"{len(response.content) / 1e6:.1f} MB")


def _battle(client: Client, slug: str) -> Any:
    response = client.post(f"/api/v1/arenas/{slug}/battles", {"html": True}, "application/json")
    assert response.status_code == 200, response.content
    return response


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


if __name__ == "__main__":
    main()
