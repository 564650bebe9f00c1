"""The routes by which people sign in and out."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from arena.views import accounts, sign_in_providers

urlpatterns = [
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-in/<slug:provider>/", sign_in_providers.start, name="provider-sign-in"),
    path("sign-in/<slug:provider>/callback/", sign_in_providers.finish, name="provider-callback"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", accounts.ChangePassword.as_view(), name="password"),
    # Django's admin signs in through the rate-limited form too.
    path("admin/login/", accounts.SignIn.as_view(), name="admin-sign-in"),
]
