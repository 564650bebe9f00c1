"""Taking turns at figures that are worked out again whenever they fall behind.

Each has a row with `due_at`. A worker claims the row by putting that off, works, and then sets it
to the end of a rest, which leaves the processor to voters.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from arena.errors import UserError
from ratings.errors import InvalidVotes, NotConverged
from ratings.significance import InvalidScores

# A worker that took one and then died holds it up this long.
CLAIM, SHORT_CLAIM = timedelta(minutes=2), timedelta(seconds=15)
# Trying again would not help with these, so the page says so in place of the figures.
HOPELESS = UserError, InvalidVotes, InvalidScores, NotConverged


def take_turn(rows: QuerySet[Any], claim: timedelta = CLAIM, also: Sequence[str] = ()) -> bool:
    """Whether one was due, and is now this worker's. The fields in `also` are put off too."""
    now = timezone.now()
    put_off = dict.fromkeys(("due_at", *also), now + claim)
    return bool(rows.filter(due_at__lte=now).update(**put_off))


def after_rest(start: datetime, times: int = 2, least: timedelta = timedelta()) -> datetime:
    """The end of a rest that is this many times as long as the work since `start`."""
    now = timezone.now()
    return now + max(least, times * (now - start))
