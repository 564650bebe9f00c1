"""Remembering millions of things in a few bytes each."""

from collections import Counter
from hashlib import blake2b

_BUCKETS = 1 << 16


class CompactIndex:
    """A dict of text would take 150 bytes an entry; this takes 8, and the note.

    Keys are told apart by 80 bits of a hash: among a billion, two match once in a million times.
    """

    def __init__(self) -> None:
        self._buckets: list[bytes] = [b""] * _BUCKETS
        self._repeats: Counter[str] = Counter()

    def earlier(self, key: str, note: bytes = b"") -> bytes | None:
        """The note from when the key was first seen; None if that is now. All are as long."""
        bucket, mark = _place_of(key)
        found = self._note_at(bucket, mark, len(note))
        if found is None:
            self._buckets[bucket] += mark + note
        return found

    def add(self, key: str) -> None:
        self.earlier(key)

    def note(self, key: str, length: int) -> bytes | None:
        """Return the key's note, without adding the key."""
        return self._note_at(*_place_of(key), length)

    def __contains__(self, key: str) -> bool:
        return self.note(key, 0) is not None

    def times_before(self, key: str) -> int:
        """Only a key that does repeat is kept whole."""
        if self.earlier(key) is None:
            return 0
        self._repeats[key] += 1
        return self._repeats[key]

    def first_row(self, key: str, row: int) -> int | None:
        found = self.earlier(key, row.to_bytes(4))
        return None if found is None else int.from_bytes(found)

    def _note_at(self, bucket: int, mark: bytes, length: int) -> bytes | None:
        entries = self._buckets[bucket]
        place = entries.find(mark)
        return None if place < 0 else entries[place + len(mark) : place + len(mark) + length]


def _place_of(key: str) -> tuple[int, bytes]:
    digest = blake2b(key.encode(), digest_size=10).digest()
    return digest[0] << 8 | digest[1], digest[2:]
