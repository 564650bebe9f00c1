"""Rendering is bounded and done once. `benchmarks.rendering` has the timings."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from arena.text import budget, markdown
from arena.text.markdown import MAX_RENDERED, render_markdown, render_uncached
from tests.support.hostile_texts import SHAPES, text_of
from tests.support.visible_text import Page


def test_readers_of_one_text_share_one_rendering():
    text = "A prompt that six readers ask for at once: " + "$x$ " * 300

    with (
        patch.object(markdown, "_render", wraps=markdown._render) as rendering,
        ThreadPoolExecutor(6) as readers,
    ):
        pages = set(readers.map(render_markdown, [text] * 12))

    assert rendering.call_count == 1
    assert pages == {render_uncached(text)}


def test_a_string_that_never_closes_is_coloured_in_one_piece():
    text = text_of(SHAPES["quotes and backslashes in JavaScript"], MAX_RENDERED - 1)

    page = render_uncached(text)

    assert page.count("<span") == 1
    assert Page(page).text.strip() == text.removeprefix("```js\n")


@pytest.mark.parametrize(
    "shape", ["items", "rows", "closed emphasis", "links", "quotes in quotes", "open formulas"]
)
def test_a_text_that_is_too_much_work_is_shown_whole_and_raw(shape, monkeypatch):
    monkeypatch.setattr(budget, "MAX_STEPS", 2000)
    text = text_of(SHAPES[shape], 2000)

    page = render_uncached(text)

    assert page.startswith('<div class="plain"')
    assert Page(page).text == text


def test_formulas_and_code_past_the_budget_are_shown_as_written(monkeypatch):
    monkeypatch.setattr(budget, "MAX_STEPS", 2000)
    formula = "$" + "x+" * 60 + "x$"

    page = render_uncached(f"**Sums** {formula} {formula}\n\n```py\n{'1 ' * 200}\n```")

    assert (page.count("<strong>"), page.count("<math")) == (1, 1)
    assert f"<code>{formula}</code>" in page
    assert 0 < page.count("hl-number") < 200
    assert "1 " * 200 in Page(page).text
