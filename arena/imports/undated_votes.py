"""Keeping votes that have no time in their place among a file's other votes."""

import numpy as np
from django.db import connection, transaction
from django.db.models import BooleanField, ExpressionWrapper, Q

from arena.arenas.models.loads import Load
from arena.arenas.models.votes import Vote
from arena.db.bulk import chunks
from arena.formats.vote_order import next_with_time

_HAS_TIME = ExpressionWrapper(Q(time__isnull=False), BooleanField())
_TABLE = Vote._meta.db_table
_MOVE = (
    f'UPDATE {_TABLE} SET received_at = (SELECT "time" FROM {_TABLE} WHERE id = %s) WHERE id = %s'
)


def place_undated_votes(load: Load) -> None:
    """Boards order such a vote by `received_at`, so set that to the time that it takes."""
    votes = Vote.objects.filter(load=load)
    last = votes.exclude(time=None).order_by("pk").values_list("pk", flat=True).last()
    if last is None or not votes.filter(time=None, pk__lt=last).exists():
        return
    rows = votes.filter(pk__lte=last).order_by("pk").values_list("pk", _HAS_TIME)
    ids, has_time = np.fromiter(rows.iterator(), (np.int64, 2)).T
    moves = np.column_stack([ids[next_with_time(has_time)], ids])[has_time == 0]
    for part in chunks(moves):
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(_MOVE, [move.tolist() for move in part])
