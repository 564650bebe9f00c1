"""What makes a vote in a file the same vote when the file is loaded again."""

from collections import Counter

from arena.formats.records import VoteRecord
from arena.formats.row import BadRow, quoted


class VoteKeys:
    """Gives each vote of one file its key, in file order."""

    def __init__(self) -> None:
        self._equal_rows: Counter[str] = Counter()
        self._by_id: dict[tuple[str, str], tuple[str, int]] = {}

    def key(self, vote: VoteRecord) -> str | None:
        """None for a row that repeats an earlier one, vote_id and all."""
        if not vote.vote_id:
            # Equal rows are often distinct votes, so each gets its number among them.
            self._equal_rows[vote.digest] += 1
            return f"{vote.digest}-{self._equal_rows[vote.digest]}"
        digest, row = self._by_id.setdefault((vote.source, vote.vote_id), (vote.digest, vote.row))
        if digest != vote.digest:
            raise BadRow(
                vote.row,
                f"the vote_id {quoted(vote.vote_id)} belongs to a different vote in row {row}. "
                "Give each vote its own id, or leave the column out.",
            )
        return vote.vote_id if row == vote.row else None
