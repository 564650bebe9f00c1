from collections.abc import Iterable
from dataclasses import fields

from django.db.models import F, QuerySet

from arena.errors import NotFound
from arena.formats.boards import SIMULATED_WARNING
from arena.formats.records import MAIN_BOARD_KINDS, split_source
from arena.models import Arena, Board, Snapshot, Source
from ratings import board as rated
from ratings.votes import encode_votes


def boards() -> QuerySet[Board]:
    return Board.objects.defer("pair_votes").select_related("arena", "source", "latest")


def source_of(arena: Arena, label: str) -> Source:
    """The source that a label such as "judge:gpt-4" names."""
    sources = list(Source.objects.visible().filter(arena=arena).order_by("pk"))
    kind, name = split_source(label)
    for source in sources:
        if source.name == name and kind in (None, source.kind):
            return source
    known = ", ".join(map(str, sources[:20]))
    raise NotFound(f"This arena has no source {label!r}. Its sources are: {known}.")


def board_of(arena: Arena, source: str = "") -> Board:
    """People's board, or that of one source."""
    chosen = source_of(arena, source) if source else None
    if board := boards().filter(arena=arena, source=chosen).first():
        return board
    raise NotFound(f"{source} has no board of its own; its votes count on the main one.")


def separate_boards(arena: Arena) -> QuerySet[Board]:
    """The boards whose votes never pool with people's."""
    own = boards().filter(arena=arena).exclude(source=None)
    return own.exclude(source__kind__in=MAIN_BOARD_KINDS).order_by("source__name")


def stale_boards() -> QuerySet[Board]:
    return Board.objects.filter(wanted__gt=F("fitted"))


def latest_results(board: Board) -> rated.Board:
    if board.latest is None:
        empty = rated.make_board(encode_votes([], [], []))
        return rated.Board(0, empty.method, arena_warnings(board.arena) + empty.warnings)
    return results_of(board.latest)


def results_of(snapshot: Snapshot) -> rated.Board:
    names = [field.name for field in fields(rated.Standing)]
    standings = [rated.Standing(*row) for row in snapshot.standings.values_list(*names)]
    return rated.Board(snapshot.votes, snapshot.method, snapshot.warnings, standings)


def arena_warnings(arena: Arena) -> list[str]:
    return [SIMULATED_WARNING] if arena.is_simulated else []


def main_snapshots(arenas: Iterable[Arena]) -> dict[int, Snapshot | None]:
    return {one.arena_id: one.latest for one in boards().filter(arena__in=arenas, source=None)}
