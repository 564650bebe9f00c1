"""Setting a model to work on a rubric. Each form gives its estimate before it can start."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db.models.functions import Length
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from arena.arenas.models.arenas import Arena
from arena.endpoints.daily_budgets import TokensNeeded, budget_warnings
from arena.endpoints.queries import endpoints_of
from arena.endpoints.run_checks import check_budget
from arena.evals.rubrics.documents import read_documents
from arena.evals.rubrics.writing import WritingRecipe
from arena.rubrics.actions import add_guides, remove_guides
from arena.rubrics.criteria import rubric_in
from arena.rubrics.forms import RunForm, TryingForm, WritingForm, on_disk
from arena.rubrics.job import create_trying, create_writing
from arena.rubrics.models import Rubric
from arena.rubrics.plan import runs_of, trying_estimate, unwritten, writing_estimate
from arena.rubrics.views.manage import rubric_page
from arena.web.callers import session_caller
from arena.web.pages import errors_as_messages, for_owners, form_errors

MOST_LISTED = 20
# The estimate in words, the tokens that each model needs, and what starts the run.
_Planned = tuple[str, TokensNeeded, Callable[[], object]]


@for_owners
def write(request: HttpRequest, arena: Arena, rubric: int) -> HttpResponse:
    found = rubric_in(arena, rubric)
    form = WritingForm(arena, request.POST or None, _as_last_time(found))

    def plan(asked: dict[str, Any]) -> _Planned:
        is_agent = asked["method"] == "evalagent"
        recipe = WritingRecipe(asked["method"], asked["count"], is_agent and asked["pooled"])
        web, limits = is_agent and asked.get("web", False), form.limits()
        prompts = unwritten(arena, None if asked["again"] else found, recipe.method)
        sources = found.guides.count(), web
        prompts = prompts[: limits.most_prompts]
        estimate = writing_estimate(prompts, recipe, asked["model"], *sources)
        said = str(estimate)
        if is_agent and not any(sources):
            said += " With no documents to search, the criteria will be ungrounded."
        by = session_caller(request).user
        return (
            said,
            [(asked["model"], estimate.tokens)],
            lambda: create_writing(found, recipe, asked["model"], limits, web, asked["again"], by),
        )

    guides = found.guides.annotate(size=Length("text")).order_by("name").values("name", "size")
    context = {"guides": guides[:MOST_LISTED], "guide_count": guides.count()}
    return _run_page(request, found, form, plan, "rubrics/manage/write.html", **context)


def _as_last_time(rubric: Rubric) -> dict[str, Any]:
    """So that going on with a run takes no thought."""
    if not (job := runs_of(rubric).filter(arguments__has_key="recipe").first()):
        return {}
    model = endpoints_of(rubric.arena).filter(contestant=job.arguments["models"][0]).first()
    return {**job.arguments["recipe"], "web": job.arguments["web"], "model": model}


@for_owners
def try_out(request: HttpRequest, arena: Arena, rubric: int) -> HttpResponse:
    found, form = rubric_in(arena, rubric), TryingForm(arena, request.POST or None)

    def plan(asked: dict[str, Any]) -> _Planned:
        models, limits = (asked["model"], asked["checker"] or asked["model"]), form.limits()
        estimate, needs = trying_estimate(found, *models, limits.most_prompts)
        by = session_caller(request).user
        return str(estimate), needs, lambda: create_trying(found, *models, limits, by)

    return _run_page(request, found, form, plan, "rubrics/manage/try.html")


def _run_page(
    request: HttpRequest,
    rubric: Rubric,
    form: RunForm,
    plan: Callable[[dict[str, Any]], _Planned],
    template: str,
    **context: Any,
) -> HttpResponse:
    """A form that has changed since its estimate gets a new one, instead of starting."""
    if form.is_valid():
        with form_errors(form):
            estimate, needs, start = plan(form.cleaned_data)
            check_budget([endpoint for endpoint, _ in needs], form.limits().budget)
            context |= {"estimate": estimate, "warnings": budget_warnings(rubric.arena, needs)}
            if request.POST.get("start") == estimate:
                start()
                return redirect("rubric", rubric.arena.slug, rubric.pk)
    has_models = endpoints_of(rubric.arena).exists()
    return rubric_page(request, rubric, template, form=form, has_models=has_models, **context)


@require_POST
@for_owners
def documents(request: HttpRequest, arena: Arena, rubric: int) -> HttpResponse:
    found = rubric_in(arena, rubric)
    with errors_as_messages(request):
        if "remove" in request.POST:
            remove_guides(found)
        else:
            with on_disk(request.FILES.getlist("documents")) as paths:
                shelf = read_documents(paths)
            add_guides(found, shelf.documents)
            messages.success(request, f"Documents read: {len(shelf.documents):,}.")
            for remark in shelf.passed_over[:MOST_LISTED]:
                messages.warning(request, remark)
            if (more := len(shelf.passed_over) - MOST_LISTED) > 0:
                messages.warning(request, f"Passed over {more:,} more.")
    return redirect("write-rubric", arena.slug, found.pk)
