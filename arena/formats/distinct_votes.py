"""The votes of several files, counted as an arena would count them."""

from collections.abc import Iterator, Mapping

from arena.formats.compact_index import CompactIndex
from arena.formats.reader import DataFile
from arena.formats.reading import Lenient, RowListener
from arena.formats.records import VoteRecord
from arena.formats.row import BadRow
from arena.formats.vote_batch import VoteBatch
from arena.formats.vote_keys import VoteKeys


def distinct_batches(listeners: Mapping[DataFile, RowListener]) -> Iterator[VoteBatch]:
    """A vote that two files give to one source counts once."""
    seen, several = CompactIndex(), len(listeners) > 1
    origins = _origins(list(listeners)) if several else {}
    for file, listener in listeners.items():
        keys = VoteKeys()
        for batch in file.vote_batches(listener):
            if not several and batch["vote_id"].values == [""]:
                yield batch
                continue
            kept = []
            for row, vote in zip(batch.rows(), batch.records(), strict=True):
                if key := _key(keys, vote, file, listener):
                    shared = vote.source or (file.source_name if file.layout.shares_source else "")
                    if not several or seen.earlier(f"{shared or id(origins[file])}\n{key}") is None:
                        vote.source = vote.source or (origins[file].source_name if several else "")
                        kept.append((row, [vote]))
            yield VoteBatch.of(kept)


def _key(keys: VoteKeys, vote: VoteRecord, file: DataFile, listener: RowListener) -> str | None:
    try:
        return keys.key(vote)
    except BadRow as error:
        with file.naming_errors():
            listener.refuse(error)
        return None


def _origins(files: list[DataFile]) -> dict[DataFile, DataFile]:
    """For each file, the shortest one that it has grown from, which may be itself."""
    digests = {
        file: "".join(one.digest for one in file.records(Lenient()) if isinstance(one, VoteRecord))
        for file in files
    }
    by_length = sorted(filter(digests.get, files), key=lambda file: len(digests[file]))
    return {
        file: next((one for one in by_length if digests[file].startswith(digests[one])), file)
        for file in files
    }
