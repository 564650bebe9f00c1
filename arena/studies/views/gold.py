"""Choosing a study's gold pairs."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from arena.arenas.models.arenas import Arena
from arena.arenas.models.prompts import Answer
from arena.arenas.queries import prompts_with_text
from arena.db.secrets import new_secret
from arena.studies import actions
from arena.studies.prompts import models_to_study, usable_answer
from arena.studies.queries import study_in
from arena.studies.views.manage import study_page
from arena.voting.voters import disclose, voter_for
from arena.web.callers import client_address, keep_voter_cookie, session_caller, voter_cookie
from arena.web.pages import back_to, errors_as_messages, for_owners, form_errors

PROMPTS_LISTED = 2000


class GoldForm(forms.Form):
    def __init__(self, arena: Arena, data: Any) -> None:
        super().__init__(data)
        listed = prompts_with_text(arena)[:PROMPTS_LISTED]
        prompts = [(one.pk, f"{one.external_id} {one}") for one in listed]
        self.fields["prompt"] = forms.TypedChoiceField(choices=prompts, coerce=int, label="Prompt")
        for name in ("better", "worse"):
            label = f"The {name} answer is from"
            self.fields[name] = forms.ModelChoiceField(models_to_study(arena), label=label)

    def answers(self) -> list[Answer]:
        asked = self.cleaned_data
        return [usable_answer(asked[name], asked["prompt"]) for name in ("better", "worse")]


@for_owners
def choose(request: HttpRequest, arena: Arena, study: int) -> HttpResponse:
    """Reading the answers with their authors spends them for this voter, so that is a POST too."""
    found, form = study_in(arena, study), GoldForm(arena, request.POST or None)
    cookie, traces = voter_cookie(request) or new_secret(), []
    with form_errors(form):
        if form.is_valid():
            answers = form.answers()
            if "add" in request.POST:
                actions.add_gold(found, *answers)
                return back_to(found, "gold")
            caller = session_caller(request)
            disclose(voter_for(arena, caller, cookie, client_address(request)), answers)
            traces = [one.trace for one in answers]
    response = study_page(
        request, arena, "studies/manage/gold.html", study=found, form=form, traces=traces
    )
    if traces:
        keep_voter_cookie(response, cookie)
    return response


@require_POST
@for_owners
def remove(request: HttpRequest, arena: Arena, study: int, item: int) -> HttpResponse:
    found = study_in(arena, study)
    with errors_as_messages(request):
        actions.remove_gold(found, item)
    return back_to(found)
