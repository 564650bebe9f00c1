"""A vote_id that one file gives twice."""

import numpy as np
from numpy.typing import NDArray

from arena.formats.reading import RowListener
from arena.formats.row import BadRow
from arena.formats.same_vote.meanings import meanings_of, mixed, winners
from arena.formats.same_vote.pairing import unpaired
from arena.formats.vote_batch import VoteBatch
from arena.util.names import quoted

_SEEN = np.dtype([("id", "i8"), ("meaning", "i8"), ("row", "i8")])


class RepeatedIds:
    """Equal rows are often distinct votes, but not if they have one id."""

    def __init__(self) -> None:
        self._seen = np.empty(0, _SEEN)  # in order of id

    def without_repeats(self, batch: VoteBatch, listener: RowListener) -> VoteBatch:
        """Return those of the file's next votes with no id or a new one, and report the others."""
        places = np.flatnonzero(batch["vote_id"].array(bool, bool))
        if not len(places):
            return batch
        given = _entries(batch)[places]
        ids, firsts = np.unique(given["id"], return_index=True)
        seen_ids = self._seen["id"].copy()
        starts = np.searchsorted(seen_ids, ids)
        is_new = starts == np.searchsorted(seen_ids, ids, "right")
        self._seen = np.insert(self._seen, starts[is_new], given[firsts[is_new]])

        repeats = np.delete(np.arange(len(places)), firsts[is_new])
        earlier = self._seen[np.searchsorted(self._seen["id"], given["id"][repeats])]
        for place, vote, first in zip(places[repeats], given[repeats], earlier, strict=True):
            if vote["meaning"] == first["meaning"]:
                listener.skip("A repeat of an earlier row's vote", int(vote["row"]))
                continue
            vote_id = batch["vote_id"].values[batch["vote_id"].codes[place]]
            problem = (
                f"the vote_id {quoted(vote_id)} belongs to a different vote in row "
                f"{first['row']}. Give each vote its own id, or leave the column out."
            )
            listener.refuse(BadRow(int(vote["row"]), problem))
        return batch.take(unpaired(len(batch), places[repeats])) if len(repeats) else batch


def _entries(batch: VoteBatch) -> NDArray[np.void]:
    votes, entries = meanings_of(batch), np.empty(len(batch), _SEEN)
    origin = (batch[name].array(hash, np.int64) for name in ("source", "source_kind", "aspect"))
    entries["id"] = mixed(votes["vote_id"], *origin)
    about = (votes[name] for name in ("models", "voter", "prompt_id", "question"))
    entries["meaning"] = mixed(*about, winners(votes))
    entries["row"] = batch.numbers
    return entries
