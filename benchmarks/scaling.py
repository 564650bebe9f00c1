"""How the rating engine grows with votes and with models. The baseline is 1M votes."""

import resource
import sys
from dataclasses import replace
from functools import partial

import ratings
from benchmarks.workload import VOTES, WORLD, named_columns, race


def main() -> None:
    large = list(named_columns(WORLD, 10 * VOTES).values())
    small = [column[:VOTES] for column in large]
    print("| Job | 1M votes, s | 10M votes, s | Ratio |\n|---|---|---|---|")
    for title, job in {
        "Bradley-Terry with intervals": lambda columns: ratings.bradley_terry(*columns),
        "Bradley-Terry alone": lambda columns: partial(ratings.bradley_terry, rounds=0)(
            *columns[:3]
        ),
        "Online Elo with 100 rounds": lambda columns: ratings.elo(*columns[:3]),
    }.items():
        one, ten = race(partial(job, small), partial(job, large), repeats=2)
        print(f"| {title} | {one:.3f} | {ten:.2f} | {ten / one:.1f} |", flush=True)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    print(f"\nPeak memory of the whole process, the columns included: {peak:.2f} GB.")

    many = named_columns(replace(WORLD, models=2000), VOTES).values()
    [seconds] = race(lambda: ratings.bradley_terry(*many), repeats=1)
    print(f"2,000 models and 1M votes, with intervals and rank ranges: {seconds:.1f} s.")


if __name__ == "__main__":
    main()
