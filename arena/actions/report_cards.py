"""Keeping a judge's report card up to date while someone reads it."""

from datetime import timedelta

from django.utils import timezone

from arena.actions.events import enqueue
from arena.errors import UserError
from arena.models import ReportCard, Source
from arena.queries.report_card_facts import card_facts
from arena.queries.report_cards import arena_version
from ratings import InvalidVotes, NotConverged

# A worker that took one and then died holds it up this long.
CLAIM = timedelta(minutes=2)
# Every vote makes a card stale, so it rests this many times what it took.
REST = 3


def card_for(source: Source, against: Source | None = None) -> tuple[ReportCard, bool]:
    """As it stands, and whether it is behind. If so, the next is asked for."""
    card, _ = ReportCard.objects.get_or_create(source=source, against=against)
    if is_stale := card.fitted != arena_version(source.arena):
        if not card.is_wanted:
            ReportCard.objects.filter(pk=card.pk).update(is_wanted=True)
        enqueue("arena.make_report_card", source.pk)
    return card, is_stale


def make_card_if_due(source_id: int) -> None:
    wanted = ReportCard.objects.filter(source=source_id, is_wanted=True)
    for card in wanted.defer("facts").select_related("source__arena", "against"):
        now = timezone.now()
        stale = wanted.filter(pk=card.pk).exclude(fitted=arena_version(card.source.arena))
        if stale.filter(due_at__lte=now).update(due_at=now + CLAIM):
            make_card(card.source, card.against)


def make_card(source: Source, against: Source | None = None) -> ReportCard:
    start, version = timezone.now(), arena_version(source.arena)
    try:
        facts = card_facts(source, against)
    except (UserError, InvalidVotes, NotConverged) as error:  # trying again would not help
        facts = {"problem": str(error)}
    now = timezone.now()
    made = {"facts": facts, "fitted": version, "is_wanted": False}
    return ReportCard.objects.update_or_create(
        source=source, against=against, defaults=made | {"due_at": now + REST * (now - start)}
    )[0]
