"""Which item a participant gets next, and on which sides."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from math import ceil
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet, Sum
from django.db.models.lookups import Exact

from arena.actions.battles import create_battle
from arena.actions.studying.places import move
from arena.models import Assignment, Item, Participant, Study
from arena.queries.battles import Knowledge
from arena.queries.contestants import counts_as
from arena.queries.studies import counted_participants
from ratings.schedule import goes_left

# Voters who keep step would each get one pair of models over and over, if they could not choose
# among the next few items.
CHOICE = 6
_COLUMNS = "pk", "prompt", "pair", "taken", "first__wording", "second__wording"


def deal(study: Study, participant: Participant, knows: Knowledge) -> Assignment | None:
    settled = participant.assignments.filter(
        state__in=[Assignment.State.VOTED, Assignment.State.SKIPPED]
    )
    voted = settled.filter(state=Assignment.State.VOTED)
    past = list(voted.values_list("item__prompt", "item__pair", "item__is_gold"))
    retired = study.arena.contestants.filter(Q(is_retired=True) | Q(merged_into__is_retired=True))
    unseen = study.items.exclude(pk__in=settled.values("item"))
    wanted = unseen.filter(is_gold=False, taken__lt=study.overlap)
    wanted = wanted.exclude(first__contestant__in=retired).exclude(second__contestant__in=retired)
    wanted = wanted.exclude(Exact(counts_as("first__contestant"), counts_as("second__contestant")))

    for choice in (_now_or_never(study, participant, wanted), wanted):
        if ordinary := _least_familiar(islice(_blind(choice, knows), CHOICE), past):
            break
    golds = [row.pk for row in _blind(unseen.filter(is_gold=True), knows)]
    # With no real work, a check on it would only waste the voter's time.
    if golds and (_gold_is_due(study, participant, past, len(golds)) if ordinary else past):
        return assign(participant, Item.objects.get(pk=random.choice(golds)))
    return assign(participant, Item.objects.get(pk=ordinary)) if ordinary else None


def assign(participant: Participant, item: Item, side: int = 0) -> Assignment:
    if not side:
        same_pair = Item.objects.filter(study=item.study_id, pair=item.pair)
        lean = same_pair.aggregate(lean=Sum("lean"))["lean"]
        side = 1 if goes_left(item.lean, lean, np.random.default_rng()) else -1
    battle = create_battle(participant.voter, *[item.first, item.second][::side])
    assignment = Assignment(item=item, participant=participant, battle=battle, side=side)
    move(assignment, Assignment.State.HELD)
    return assignment


def _now_or_never(study: Study, participant: Participant, wanted: QuerySet[Item]) -> QuerySet[Item]:
    """The planned items that need more votes than the other voters can give. If those waited,
    the last voter would find too little work, and they would stay short of their overlap."""
    items = study.items.filter(is_gold=False)
    each = study.quota - study.items.filter(is_gold=True).count()
    others = counted_participants(study).exclude(pk=participant.pk)
    voters = max(
        study.planned_voters or ceil(items.count() * study.overlap / each), others.count() + 1
    )
    to_come = voters - 1 - others.exclude(finished_at=None).count()
    if to_come >= study.overlap:
        return wanted.none()
    unplanned = items.values_list("pk", flat=True)[voters * each // study.overlap :]
    short = wanted.filter(taken__lt=study.overlap - to_come)
    return short.filter(pk__lt=first) if (first := unplanned.first()) else short


def _blind(items: QuerySet[Item], knows: Knowledge) -> Iterator[Any]:
    after, size = 0, 4 * CHOICE
    while rows := list(items.filter(pk__gt=after).values_list(*_COLUMNS, named=True)[:size]):
        for row in rows:
            if not (
                knows(row.prompt, row.first__wording) or knows(row.prompt, row.second__wording)
            ):
                yield row
        if len(rows) < size:
            return
        after, size = rows[-1].pk, 4 * size


def _least_familiar(rows: Iterable[Any], past: list[tuple[int, str, bool]]) -> int | None:
    """An item that others have begun comes first, so that the overlap is met wherever it stops."""
    prompts, pairs = Counter(one[0] for one in past), Counter(one[1] for one in past)
    ranked = ((not row.taken, prompts[row.prompt], pairs[row.pair], row.pk) for row in rows)
    return min(ranked, default=(None,))[-1]


def _gold_is_due(
    study: Study, participant: Participant, past: list[tuple[int, str, bool]], left: int
) -> bool:
    """One falls in each equal stretch of the quota, at a place that differs between voters."""
    done = sum(is_gold for _, _, is_gold in past)
    offset = random.Random(f"{study.seed} {participant.pk} {done}").random()
    return len(past) >= max(int((done + offset) * study.quota / (done + left)), 1)
