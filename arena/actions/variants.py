"""Boards that a reader asks for. They are kept up to date only while someone reads them."""

from dataclasses import replace

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from arena.actions.boards import announce, refit
from arena.actions.events import enqueue
from arena.actions.limits import spend_allowance
from arena.actions.turns import SHORT_CLAIM, after_rest, take_turn
from arena.formats.board_options import BoardOptions
from arena.formats.digests import text_digest
from arena.models import Arena, Board
from arena.models.boards import READ_FOR
from arena.queries.boards import board_of, boards, check_category, source_of

MOST_VARIANTS = 200
NEW_PER_MINUTE = 60


def board_for(arena: Arena, options: BoardOptions, address: str = "") -> Board:
    """The board with these options. If it has no snapshot yet, one is on its way."""
    source = source_of(arena, options.source) if options.source else None
    options = replace(options, source=str(source or ""))
    is_apart = source is not None and source.stands_apart
    parent = board_of(arena, options.source if is_apart else "")
    if options == parent.options:
        return parent
    key = text_digest(options.changes)
    if (board := boards().filter(parent=parent, key=key).first()) is None:
        check_category(arena, options.category)
        spend_allowance("new boards", NEW_PER_MINUTE if address else 0, f"address {address}")
        _make_room(arena)
        fields = {"arena": arena, "source": source, "given_options": options.changes}
        board, _ = Board.objects.get_or_create(parent=parent, key=key, defaults=fields)
    _mark_read(board, parent)
    return board


def _mark_read(board: Board, parent: Board) -> None:
    now, same = timezone.now(), Board.objects.filter(pk=board.pk)
    if board.read_at is None or board.read_at < now - READ_FOR:
        # Its snapshot may be days old, and must not pass for the present one.
        if board.fitted < parent.wanted:
            same.update(latest=None)
            board.latest = None
        same.update(read_at=now)
        enqueue("arena.refit_variant", board.pk)
    elif board.read_at < now - READ_FOR / 10:
        same.update(read_at=now)


def _make_room(arena: Arena) -> None:
    variants = arena.boards.exclude(parent=None).order_by(F("read_at").desc(nulls_first=True))
    Board.objects.filter(
        pk__in=list(variants.values_list("pk", flat=True)[MOST_VARIANTS - 1 :])
    ).delete()


def due_variants() -> QuerySet[Board]:
    now = timezone.now()
    is_stale = Q(latest=None) | Q(fitted__lt=F("parent__wanted"))
    return Board.objects.filter(is_stale, read_at__gt=now - READ_FOR, due_at__lte=now)


def refit_variant(board_id: int) -> None:
    start, same = timezone.now(), Board.objects.filter(pk=board_id)
    if not due_variants().filter(pk=board_id).exists():
        return
    if take_turn(same, SHORT_CLAIM):
        refit(board_id)
        announce(board_id)
        same.update(due_at=after_rest(start))


def wake_variants() -> None:
    for pk in due_variants().values_list("pk", flat=True):
        enqueue("arena.refit_variant", pk)
