"""How long `pairena load` takes for a log of simulated battles with their texts, on SQLite.

    python -m benchmarks.loading_texts [--megabytes N] [--baseline COMMIT]

The log is JSON Lines in LMArena's layout, with about 4 kB to a battle. Its texts are the demo's
prompts and real answers, strung together and numbered so that no two are the same. With
--baseline, that commit's code loads the same file in the same run.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from arena.formats.limits import MEGABYTE
from benchmarks.loading import make_tables, timed_load
from tests.support.installation import COMMAND, ROOT, Installation

MODELS = [f"simulated-{number}" for number in range(50)]
VOTERS = 10_000
ANSWERS_JOINED = 4


def demo_texts(field: str) -> list[str]:
    with (ROOT / "arena" / "demo" / f"{field}s.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line)[field] for line in file]


def write_log(path: Path, megabytes: float) -> Path:
    prompts, answers, draws = demo_texts("prompt"), demo_texts("answer"), random.Random(0)
    with path.open("wb") as file:
        for number in count():
            if file.tell() >= megabytes * MEGABYTE:
                break
            file.write(f"{json.dumps(battle(number, prompts, answers, draws))}\n".encode())
    return path


def battle(
    number: int, prompts: list[str], answers: list[str], draws: random.Random
) -> dict[str, Any]:
    row = {
        "question_id": draws.randbytes(16).hex(),
        "winner": draws.choice(["model_a", "model_b", "tie", "tie (bothbad)"]),
        "judge": f"arena_user_{draws.randrange(VOTERS)}",
        "source_kind": "simulated",
        "anony": True,
        "tstamp": 1_700_000_000.5 + number,
    }
    prompt = f"{draws.choice(prompts)} ({number})"
    for side, model in zip("ab", draws.sample(MODELS, 2), strict=True):
        answer = "\n\n".join([*draws.sample(answers, ANSWERS_JOINED), f"({number}{side})"])
        row[f"model_{side}"] = model
        row[f"conversation_{side}"] = [
            {"role": "user", "content": prompt},
            {"role": "assistant", "content": answer},
        ]
    return row


def command_at(commit: str, folder: Path) -> Sequence[str]:
    """Unpack a commit's code into the folder, and return the command that runs it."""
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return sys.executable, str(folder / "manage.py")


def report_load(label: str, log: Path, command: Sequence[str] = COMMAND) -> tuple[float, float]:
    """Load the log into a new site. Print and return the seconds, and those of the processor."""
    with TemporaryDirectory() as folder:
        site = Installation(Path(folder), command=command)
        make_tables(site)
        before = processor_seconds_of_commands()
        seconds, peak = timed_load(site, log)
        processor = processor_seconds_of_commands() - before
    print(
        f"{label}, {log.stat().st_size / MEGABYTE:,.0f} MB: {seconds:.1f} s, "
        f"{processor:.1f} s of processor time, {peak:.0f} MB of memory",
        flush=True,
    )
    return seconds, processor


def processor_seconds_of_commands() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=2000)
    parser.add_argument("--baseline", metavar="COMMIT", help="the release is 49a7301")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        old_command = options.baseline and command_at(options.baseline, folder)
        report_load("This code", write_log(folder / "tenth.jsonl", options.megabytes / 10))
        log = write_log(folder / "battles.jsonl", options.megabytes)
        seconds, processor = report_load("This code", log)
        if old_command:
            old_seconds, old_processor = report_load(options.baseline, log, old_command)
            print(
                f"This code takes {seconds / old_seconds:.2f} of the time, and "
                f"{processor / old_processor:.2f} of the processor time"
            )


if __name__ == "__main__":
    main()
