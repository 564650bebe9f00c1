"""How often the 95% intervals hold the true rating in simulated arenas, beside per-vote ones."""

import argparse

import numpy as np

import ratings
from ratings.arrays import Floats
from ratings.simulation import World

CASES = [
    (World(10, 200, 50, prompt_effect=0, voter_effect=0), 2000),
    (World(10, 200, 50, prompt_effect=0.4, voter_effect=0.2), 200),
    (World(10, 13, 100, prompt_effect=0.8, voter_effect=0), 5000),
    (World(10, 80, 30, prompt_effect=0.8, voter_effect=0.8, tie_rate=0.4), 5000),
    (World(4, 13, 5, prompt_effect=0.8, voter_effect=0.8), 2000),
]


def coverage(world: World, votes: int, trials: int, clustered: bool) -> tuple[float, float]:
    """The share of intervals that hold the truth, and their mean width."""
    truth = world.true_ratings()
    results: list[Floats] = []
    for seed in range(trials):
        drawn = world.votes(votes, seed)
        clusters = (drawn.prompt, drawn.voter) if clustered else (None, None)
        found = ratings.bradley_terry(drawn.a, drawn.b, drawn.winner, *clusters)
        assert found.lower is not None
        assert found.upper is not None
        true = truth[found.models]
        held = (found.lower <= true) & (true <= found.upper)
        results.append(np.array([held.mean(), (found.upper - found.lower).mean()]))
    share, width = np.mean(results, axis=0)
    return float(share), float(width)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    trials = parser.parse_args().trials
    print("| Models | Prompts | Voters | Votes | Effects | By prompt and voter | Per vote |")
    print("|---" * 7 + "|")
    for world, votes in CASES:
        setting = world.models, world.prompts, world.voters, f"{votes:,}"
        found = (coverage(world, votes, trials, clustered) for clustered in (True, False))
        cells = [f"{share:.1%} ({width:.0f})" for share, width in found]
        row = *setting, f"{world.prompt_effect}, {world.voter_effect}", *cells
        print("|", " | ".join(map(str, row)), "|")


if __name__ == "__main__":
    main()
