"""Keeping a judge's report card up to date while someone reads it."""

from django.utils import timezone

from arena.actions.events import enqueue
from arena.actions.turns import HOPELESS, after_rest, take_turn
from arena.models import ReportCard, Source
from arena.queries.report_card_facts import card_facts
from arena.queries.report_cards import joint_version

# Every vote makes a card stale, so it rests this many times what it took.
REST = 3


def card_for(source: Source, against: Source | None = None) -> tuple[ReportCard, bool]:
    """As it stands, and whether it is behind. If so, the next is asked for."""
    card, _ = ReportCard.objects.get_or_create(source=source, against=against)
    if is_stale := card.fitted != joint_version(source, against):
        if not card.is_wanted:
            ReportCard.objects.filter(pk=card.pk).update(is_wanted=True)
        enqueue("arena.make_report_card", source.pk)
    return card, is_stale


def make_card_if_due(source_id: int) -> None:
    wanted = ReportCard.objects.filter(source=source_id, is_wanted=True)
    for card in wanted.defer("facts").select_related("source__arena", "against"):
        version = joint_version(card.source, card.against)
        if take_turn(wanted.filter(pk=card.pk).exclude(fitted=version)):
            make_card(card.source, card.against)


def make_card(source: Source, against: Source | None = None) -> ReportCard:
    start, version = timezone.now(), joint_version(source, against)
    try:
        facts = card_facts(source, against)
    except HOPELESS as error:
        facts = {"problem": str(error)}
    made = {"facts": facts, "fitted": version, "is_wanted": False}
    made["due_at"] = after_rest(start, REST)
    return ReportCard.objects.update_or_create(source=source, against=against, defaults=made)[0]
