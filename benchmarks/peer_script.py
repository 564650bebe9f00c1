"""What a user of arena-rank runs in place of `pairena rate FILE`."""

import sys
from typing import Any

import numpy as np
import pandas
from arena_rank.models.bradley_terry import BradleyTerry
from arena_rank.utils.data_utils import PairDataset


def closed_form(frame: Any) -> Any:
    votes = PairDataset.from_pandas(frame)
    found = BradleyTerry(votes.n_competitors).compute_ratings_and_cis(votes)
    return pandas.DataFrame({name: np.asarray(column) for name, column in found.items()})


if __name__ == "__main__":
    print(closed_form(pandas.read_csv(sys.argv[1])).to_csv())
