"""Run axe-core on every page of a throwaway site, light and dark. A serious finding fails it."""

import argparse
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from playwright.sync_api import Page, sync_playwright

from benchmarks.site import Installation
from scripts.furnishing import NO_RATE_LIMITS, furnished

SCHEMES: tuple[Literal["light", "dark"], ...] = ("light", "dark")
FAILING = ("serious", "critical")
# The others are opened by the site's admin.
VISITORS = {
    **dict.fromkeys(["sign-in", "admin-sign-in", "join"], "stranger"),
    **dict.fromkeys(["conversation", "conversations", "play", "play-game", "take-part"], "viewer"),
}
# With no provider set, these show the page for errors.
REFUSED = ("provider-sign-in", "provider-callback")
# Routes that lead to a page which has a route of its own.
FORWARDED = ("benchmarks", "rubrics-results")
QUERIES = {"export": "?table=votes&format=csv"}
NOT_FOR_PEOPLE = ("metrics",)
WAITS, MOST_LISTED = 60, 40
RUN = "axe.run({resultTypes: ['violations']}).then(found => found.violations)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", nargs="*", help="by default, all")
    parser.add_argument("--width", type=int, default=1280, help="of the window, in pixels")
    options = parser.parse_args()
    findings: dict[tuple[str, str], list[str]] = defaultdict(list)
    outcomes: dict[str, str] = {}
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = Installation(Path(folder), NO_RATE_LIMITS)
        with furnished(site) as made, site.serve() as server:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": options.width, "height": 800})
            page.context.set_default_timeout(120_000)
            page.emulate_media(reduced_motion="reduce")
            for route in options.routes or _page_routes(made):
                cookies = made["cookies"][VISITORS.get(route, "admin")].items()
                page.context.clear_cookies()
                page.context.add_cookies(
                    [{"name": name, "value": value, "url": server.url} for name, value in cookies]
                )
                url = server.url + made["addresses"][route] + QUERIES.get(route, "")
                outcomes[route] = _open(page, route, url)
                if outcomes[route] == "audited":
                    for impact, rule, where in _violations(page):
                        findings[impact, rule].append(f"{route}, {where}")
    sys.exit(_report(findings, outcomes))


def _page_routes(made: dict[str, Any]) -> list[str]:
    routes = (one for one in made["addresses"] if one not in NOT_FOR_PEOPLE)
    return [one for one in routes if one == "api:openapi-view" or not one.startswith("api:")]


def _open(page: Page, route: str, url: str) -> str:
    """Opens it if it is a page, and says what it is."""
    for _ in range(WAITS):
        response = page.request.get(url, max_redirects=int(route in FORWARDED))
        if response.status != 202:
            break
        page.wait_for_timeout(500)
    if response.status == 405:
        return "only for forms"
    if response.status != (404 if route in REFUSED else 200):
        return f"MISSED, with status {response.status}"
    if "text/html" not in response.headers["content-type"]:
        return "files"
    if not response.text().lstrip().lower().startswith("<!doctype"):
        return "parts of other pages"
    page.goto(url)
    page.wait_for_selector(
        "[data-state=loading], #swagger-ui:not(:has(.opblock))", state="detached"
    )
    return "audited"


def _violations(page: Page) -> Iterator[tuple[str, str, str]]:
    page.evaluate((files("axe_playwright_python") / "axe.min.js").read_text("utf-8"))
    page.evaluate("document.querySelectorAll('main details').forEach(one => one.open = true)")
    for scheme in SCHEMES:
        page.emulate_media(color_scheme=scheme)
        for found in page.evaluate(RUN):
            for node in found["nodes"]:
                yield node["impact"], found["id"], f"{scheme}: {node['html'][:160]!r}"


def _report(findings: dict[tuple[str, str], list[str]], outcomes: dict[str, str]) -> bool:
    """Returns whether the audit failed."""
    for (impact, rule), places in sorted(findings.items()):
        routes = {place.partition(",")[0] for place in places}
        print(f"{impact}: {rule}, {len(places)} times on {', '.join(sorted(routes))}")
        for place in list(dict.fromkeys(places))[: MOST_LISTED * (impact in FAILING)]:
            print(f"  {place}")
    missed = {route: outcome for route, outcome in outcomes.items() if "MISSED" in outcome}
    for route, outcome in missed.items():
        print(f"{route}: {outcome}")
    serious = sum(len(places) for (impact, _), places in findings.items() if impact in FAILING)
    print(f"Routes: {dict(Counter(outcomes.values()))}. Serious or critical findings: {serious}.")
    return bool(serious or missed)


if __name__ == "__main__":
    main()
