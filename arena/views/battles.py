from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from arena.models import Arena
from arena.queries.battles import can_hold_battles
from arena.views.pages import arena_page, for_viewers


@require_safe
@for_viewers
def vote_page(request: HttpRequest, arena: Arena) -> HttpResponse:
    """The page holds no battle. Its script gets them from the API, as any program would."""
    return arena_page(request, arena, "vote.html", has_battles=can_hold_battles(arena))
