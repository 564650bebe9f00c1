"""The `pairena` command with one more route, whose view does nothing, as a baseline."""

import sys
from importlib import import_module
from typing import Any

from django.http import HttpResponse
from django.urls import path

from benchmarks.site import ROOT

COMMAND = (
    *(sys.executable, "-c"),
    f"import sys; sys.path.insert(0, {str(ROOT)!r}); import benchmarks.empty_view as e; e.main()",
)


def __getattr__(name: str) -> Any:
    """The site's routes can be imported only once Django is set up."""
    if name.startswith("__"):
        raise AttributeError(name)
    found = getattr(import_module("arena.site.urls"), name)
    return [path("empty", lambda _: HttpResponse()), *found] if name == "urlpatterns" else found


def main() -> None:
    vars(import_module("arena.site.settings"))["ROOT_URLCONF"] = __name__
    import_module("arena.cli").main()
