"""What all of an arena's pages share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Concatenate

from django.contrib import messages
from django.db.models import Exists, Q, QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from arena.errors import UserError
from arena.models import Arena
from arena.queries.arenas import arena_to_manage, arena_to_view
from arena.queries.battles import can_hold_battles
from arena.queries.endpoints import holds_live_battles
from arena.queries.plays import open_offers
from arena.queries.report_cards import card_sources
from arena.queries.scores import score_sources
from arena.views.callers import session_caller

ArenaView = Callable[Concatenate[HttpRequest, Arena, ...], HttpResponseBase]
View = Callable[..., HttpResponseBase]


def for_viewers(view: ArenaView) -> View:
    """Hands the view the arena in place of its slug, if the visitor may see it."""

    @wraps(view)
    def gate(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
        return view(request, arena_to_view(session_caller(request), slug), **arguments)

    return gate


def for_owners(view: ArenaView) -> View:
    @wraps(view)
    def gate(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
        return view(request, arena_to_manage(session_caller(request), slug), **arguments)

    return never_cache(gate)


def arena_page(request: HttpRequest, arena: Arena, template: str, **context: Any) -> HttpResponse:
    is_owner = session_caller(request).may_manage(arena)
    is_live = holds_live_battles(arena)
    tabs = {"has_live_tab": is_live, "has_vote_tab": not is_live or can_hold_battles(arena)}
    tabs |= _further_tabs(arena)
    return render(request, template, {"arena": arena, "is_owner": is_owner, **tabs, **context})


def _further_tabs(arena: Arena) -> dict[str, bool]:
    """Each is shown once it has something to show. One query finds out for all."""
    contents: dict[str, QuerySet[Any]] = {
        "benchmarks": score_sources(arena),
        "judges": card_sources(arena),
        "evals": arena.evaluations.all(),
        "play": open_offers(arena),
        "rubrics": arena.rubrics.filter(Q(is_shown=True) | Q(judges__method="rubric")),
    }
    asked = {f"has_{name}_tab": Exists(rows) for name, rows in contents.items()}
    found = Arena.objects.filter(pk=arena.pk).values_list(*asked.values()).first()
    return dict(zip(asked, found or (), strict=False))


def cleaned(form: BaseForm) -> dict[str, Any]:
    """For forms whose page lets through only what is valid."""
    if not form.is_valid():
        raise UserError(" ".join(f"{one.label}: {error}" for one in form for error in one.errors))
    return form.cleaned_data


def report_errors(request: HttpRequest, form: BaseForm) -> None:
    """For small forms that are not shown again."""
    for field in form:
        for error in field.errors:
            messages.error(request, f"{field.label}: {error}")


@contextmanager
def telling_errors(request: HttpRequest) -> Iterator[None]:
    """For buttons whose page is shown again either way."""
    try:
        yield
    except UserError as error:
        messages.error(request, str(error))
