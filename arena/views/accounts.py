from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache

from arena.actions.accounts import accept_invite
from arena.actions.limits import spend_allowance
from arena.models import User
from arena.queries.accounts import invite_by_secret
from arena.views.callers import client_address, session_caller

SIGN_INS_PER_MINUTE = 20


class NewAccountForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["password1"].help_text = "At least 8 characters, and not a common one."
        self.fields["password2"].help_text = ""


class SignIn(auth.LoginView):
    template_name = "form.html"
    extra_context = {
        "title": "Sign in",
        "button": "Sign in",
        "footnote": "Accounts are by invitation. If you have lost your password, whoever runs "
        "this site can reset it.",
    }

    def post(self, request: HttpRequest, *arguments: Any, **options: Any) -> HttpResponse:
        spend_allowance("sign-ins", SIGN_INS_PER_MINUTE, client_address(request))
        return super().post(request, *arguments, **options)


class ChangePassword(auth.PasswordChangeView):
    template_name = "form.html"
    extra_context = {"title": "Change your password", "button": "Change it"}
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, "Your password is changed.")
        return super().form_valid(form)


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses the link up, so a chat program's preview does not."""
    invite = invite_by_secret(secret)
    signed_in = session_caller(request).user if invite.arena else None
    form = None if signed_in else NewAccountForm(request.POST or None)
    user = form.save(commit=False) if form is not None and form.is_valid() else signed_in
    if request.method == "POST" and user:
        accept_invite(invite, user)
        login(request, user)
        return redirect("vote", invite.arena.slug) if invite.arena else redirect("home")
    return render(request, "join.html", {"form": form, "invite": invite})
