import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.browser.chromium import launch

expect.set_options(timeout=30_000)


# Not for the whole session: Django refuses to work while Playwright's loop runs in its thread.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        try:
            browser = launch(playwright)
        except Error as error:
            pytest.skip(f"Chromium does not start: {error.message.splitlines()[0]}")
        yield browser
        browser.close()


@pytest.fixture
def new_visitor(browser):
    """Opens pages with cookies of their own. A script error or a policy breach fails the test."""
    contexts, faults = [], []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def new_visitor(**options):
        contexts.append(context := browser.new_context(**options))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", note)
        return context.new_page()

    yield new_visitor
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_visitor):
    return new_visitor()
