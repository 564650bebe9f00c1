from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from arena.actions.jobs import cancel_job
from arena.actions.loads import LoadRequest
from arena.actions.uploads import queue_upload
from arena.errors import UserError
from arena.formats.reader import parse_column_map
from arena.formats.records import MAX_NAME_LENGTH
from arena.models import Arena
from arena.queries import contestants as queries
from arena.queries.battles import can_hold_battles
from arena.queries.jobs import job_in, recent_jobs
from arena.views.callers import absolute_url, session_caller
from arena.views.pages import arena_page, for_owners

PROMPTS_PER_PAGE = 50


class OptionsForm(forms.Form):
    model = forms.CharField(
        required=False,
        max_length=MAX_NAME_LENGTH,
        label="Model (--model)",
        help_text="For a file of answers with no model column.",
    )
    prompt_set = forms.CharField(
        required=False,
        max_length=MAX_NAME_LENGTH,
        label="Prompt set (--prompt-set)",
        help_text="Keeps these prompt ids apart from those of another data set.",
    )
    source = forms.CharField(
        required=False,
        max_length=MAX_NAME_LENGTH,
        label="Source (--source)",
        help_text="Where votes are from. Write judge:NAME for a model's verdicts.",
    )
    columns = forms.CharField(
        required=False,
        label="Column names (--map)",
        help_text="If yours differ, for example: answer=response, prompt=question",
    )


@require_safe
@for_owners
def manage(request: HttpRequest, arena: Arena) -> HttpResponse:
    page = Paginator(queries.prompts_with_text(arena), PROMPTS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    prompts, answered = list(page), queries.prompts_answered(arena)
    cells = queries.coverage(prompts)
    models = [one for one in queries.contestants_of(arena) if one.pk in answered]
    return arena_page(
        request,
        arena,
        "manage/data.html",
        form=OptionsForm(),
        jobs=recent_jobs(arena),
        page=page,
        models=[(model, answered[model.pk]) for model in models],
        rows=[(one, [cells.get((one.pk, model.pk)) for model in models]) for one in prompts],
        has_battles=can_hold_battles(arena),
        vote_url=absolute_url(request, reverse("vote", args=[arena.slug])),
    )


@require_POST
@for_owners
def upload(request: HttpRequest, arena: Arena) -> HttpResponse:
    form = OptionsForm(request.POST)
    if not form.is_valid():
        raise UserError(" ".join(f"{one.label}: {error}" for one in form for error in one.errors))
    pairs = filter(str.strip, form.cleaned_data.pop("columns").split(","))
    options = LoadRequest([], parse_column_map(pairs), **form.cleaned_data)
    job = queue_upload(arena, request.FILES.getlist("files"), options, session_caller(request).user)
    if request.headers.get("Accept") == "application/json":
        return JsonResponse({"job": job.pk})
    return redirect("manage", arena.slug)


@require_safe
@for_owners
def job_card(request: HttpRequest, arena: Arena, job: int) -> HttpResponse:
    return render(request, "manage/_job.html", {"arena": arena, "job": job_in(arena, job)})


@require_POST
@for_owners
def cancel(request: HttpRequest, arena: Arena, job: int) -> HttpResponse:
    cancel_job(job_in(arena, job))
    return redirect("manage", arena.slug)
