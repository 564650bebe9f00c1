"""Adding a load's prompts or answers, without a model object for each."""

from collections.abc import Mapping, Sequence
from typing import Any

from arena.arenas.models.prompts import Answer, Prompt
from arena.db.bulk import insert_dicts
from arena.util.batches import batches

# Each commit rewrites much of the indexes. On SQLite, a vote on the site may have to wait for one.
ROWS_PER_COMMIT = 5000


def add_rows(
    table: type[Prompt] | type[Answer], load: int, rows: Sequence[Mapping[str, Any]]
) -> list[int]:
    """Insert the rows as the load's, and return their ids in the same order."""
    for part in batches(rows, ROWS_PER_COMMIT):
        insert_dicts(table, part, load_id=load)
    # Nothing else adds to this load, so its newest rows are these.
    newest = table.objects.filter(load=load).order_by("-pk")[: len(rows)]
    return sorted(newest.values_list("pk", flat=True))
