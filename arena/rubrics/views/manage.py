"""An owner's pages for rubrics and their criteria."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from arena.arenas.items import has_words, shared_items
from arena.arenas.models.arenas import Arena
from arena.arenas.queries import prompts_with_text
from arena.evals.rubrics.criteria import Point, one_line, written_lines
from arena.evals.rubrics.files import RubricEntry, read_criteria
from arena.judging import rubric_results
from arena.rubrics import actions
from arena.rubrics.criteria import listed_rubrics, rubric_in
from arena.rubrics.forms import CriteriaForm, CriterionForm, NameForm, on_disk
from arena.rubrics.models import Rubric
from arena.rubrics.plan import failed_draftings, failed_trials, runs_of
from arena.rubrics.prompts import prompt_in
from arena.rubrics.qualities import COLUMNS, Qualities
from arena.util.errors import UserError
from arena.web.downloads import table_response
from arena.web.pages import (
    arena_page,
    cleaned,
    errors_as_messages,
    for_owners,
    form_errors,
    paginate,
)

PROMPTS_PER_PAGE, RUNS_LISTED, FAILURES_LISTED = 10, 3, 10


def rubric_page(
    request: HttpRequest, rubric: Rubric, template: str, **context: Any
) -> HttpResponse:
    return arena_page(request, rubric.arena, template, rubric=rubric, **context)


@for_owners
def listing(request: HttpRequest, arena: Arena) -> HttpResponse:
    form = NameForm(request.POST or None)
    if form.is_valid():
        with form_errors(form, "name"):
            rubric = actions.create_rubric(arena, form.cleaned_data["name"])
            return redirect("rubric", arena.slug, rubric.pk)
    context = {"form": form, "rubrics": listed_rubrics(arena)}
    return arena_page(request, arena, "rubrics/manage/list.html", **context)


@for_owners
def overview(request: HttpRequest, arena: Arena, rubric: int) -> HttpResponse:
    found = rubric_in(arena, rubric)
    form = CriteriaForm(request.POST, request.FILES) if request.POST else CriteriaForm()
    if form.is_valid():
        with form_errors(form):
            messages.success(request, _add(found, **form.cleaned_data))
            return redirect("rubric", arena.slug, found.pk)
    qualities = Qualities(found)
    return rubric_page(
        request,
        found,
        "rubrics/manage/overview.html",
        form=form,
        origins=qualities.origins,
        general=qualities.by_prompt.get(None),
        jobs=runs_of(found)[:RUNS_LISTED],
        failures=[
            (what, count, rows[:FAILURES_LISTED])
            for what, rows in (("prompt", failed_draftings(found)), ("trial", failed_trials(found)))
            if (count := rows.count())
        ],
        has_open_study=arena.studies.filter(closed_at=None).exists(),
        **_prompts(request, found, qualities),
    )


def _add(rubric: Rubric, criteria: str, file: Any, skip_unknown: bool) -> str:
    entries = [RubricEntry([Point(text) for text in written_lines(criteria)])]
    if file:
        with on_disk([file]) as [(path, name)]:
            entries += read_criteria(path, name)
    elif not entries[0].points:
        raise UserError("Write a criterion, or choose a file.")
    return actions.add_entries(rubric, entries, skip_unknown)


def _prompts(request: HttpRequest, rubric: Rubric, qualities: Qualities) -> dict[str, Any]:
    prompts = prompts_with_text(rubric.arena)
    if query := one_line(request.GET.get("q", ""))[:200]:
        prompts = prompts.filter(Q(external_id=query) | has_words(query))
    page = paginate(request, prompts, PROMPTS_PER_PAGE)
    draftings = list(rubric.draftings.filter(prompt__in=list(page)).order_by("pk"))
    items = shared_items(page)
    cards = [
        (
            one,
            items[one.pk],
            qualities.by_prompt.get(one.pk),
            [d for d in draftings if d.prompt_id == one.pk],
        )
        for one in page
    ]
    return {"page": page, "cards": cards, "query": query}


@require_POST
@for_owners
def change(request: HttpRequest, arena: Arena, rubric: int) -> HttpResponse:
    """Shows it to voters or hides it, renames it, or deletes it."""
    found = rubric_in(arena, rubric)
    with errors_as_messages(request):
        if "delete" in request.POST:
            actions.delete_rubric(found)
            messages.success(request, "The rubric is deleted.")
            return redirect("rubrics", arena.slug)
        if "shown" in request.POST:
            actions.show_rubric(found, request.POST["shown"] == "yes")
        else:
            actions.rename_rubric(found, cleaned(NameForm(request.POST))["name"])
    return redirect("rubric", arena.slug, found.pk)


@require_POST
@for_owners
def change_criterion(request: HttpRequest, arena: Arena, rubric: int) -> HttpResponse:
    """Leads back to the same place on the same page."""
    found, place = rubric_in(arena, rubric), ""
    with errors_as_messages(request):
        asked = cleaned(CriterionForm(request.POST))
        if not asked["criterion"]:
            points = [Point(text) for text in written_lines(asked["text"])]
            actions.add_criteria(found, {prompt_in(arena, asked["prompt"] or 0).pk: points})
        elif "remove" in request.POST:
            actions.remove_criterion(found, asked["criterion"])
        else:
            actions.edit_criterion(found, asked["criterion"], asked["text"])
        place = f"#prompt-{asked['prompt']}" if asked["prompt"] else "#general"
    query = f"?{request.GET.urlencode()}" if request.GET else ""
    return redirect(reverse("rubric", args=[arena.slug, found.pk]) + query + place)


@require_safe
@for_owners
def download(request: HttpRequest, arena: Arena, rubric: int) -> HttpResponseBase:
    found = rubric_in(arena, rubric)
    columns: Sequence[str]
    if "results" in request.GET:
        stem, columns, rows = "results", rubric_results.COLUMNS, rubric_results.all_results(found)
    else:
        stem, columns = "criteria", COLUMNS
        rows = Qualities(found).criteria
    table = columns, (row for row in rows)
    return table_response(f"rubric-{found.pk}-{stem}", "csv", table, for_excel=True)
