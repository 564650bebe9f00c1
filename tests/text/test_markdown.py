import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.text.markdown import MAX_RENDERED, render_markdown


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.text, self.tags, self.attributes = "", [], []
        self.feed(render_markdown(markdown))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_prices_stay_text_and_only_the_formula_is_typeset():
    page = Rendered(r"Pay $5 or $10, since \(x^2 \ge 0\).")

    assert page.text == "Pay $5 or $10, since x2≥0.\n"
    assert page.tags.count("math") == 1


@pytest.mark.parametrize(
    "text",
    [
        "<style>p{color:red}</style><input>",
        "<script>alert(1)</script>",
        "#include <math.h>",
        "List<Row> &amp; &lt;b&gt;",
        "cd $HOME/$USER",
        "between $5-$10, or US$3 and US$4",
        "2*3*4 and (a+b)*(c+d)*e and 2**3**4",
        "[1]: https://example.org",
    ],
)
@pytest.mark.parametrize("fence", ["{}", "```\n{}\n```", "```cpp\n{}\n```", "`{}`"])
def test_every_character_is_visible_once(text, fence):
    page = Rendered(fence.format(text))

    assert page.text.strip() == text
    assert set(page.tags) <= {"p", "pre", "code", "span"}


@pytest.mark.parametrize(
    ("text", "display"),
    [
        ("so $a<b$ holds", "inline"),
        ("so $$a<b$$ holds", "block"),
        (r"so \[a<b\] holds", "block"),
        ("so:\n$$\na\n- b\n=\nc\n$$\nthen", "block"),
        ("1. so\n   \\[\n   a\n   + b\n   \\]", "block"),
    ],
)
def test_maths_is_found_in_each_spelling(text, display):
    page = Rendered(text)

    assert ("display", display) in page.attributes
    assert not set(page.text) & set("$\\")


def test_broken_tex_is_shown_as_written():
    assert Rendered(r"\(\frac{1}{x^^\)").text.strip() == r"\(\frac{1}{x^^\)"


def test_markup_inside_a_formula_stays_text():
    page = Rendered(r"$\text{<b>x</b>}$")

    assert "<b>x</b>" in page.text
    assert "b" not in page.tags


def test_code_is_highlighted_and_tables_and_headings_are_drawn():
    page = Rendered("# Title\n\n| a |\n|--:|\n| 1 |\n\n```python\ndef f(): pass\n```")

    assert {("class", "hl-k"), ("aria-level", "3")} <= set(page.attributes)
    assert "table" in page.tags


PIECES = [
    *("$", "$$", r"\(", r"\)", "```", "\n", "<", ">", '"', "[x](", ")", "![x](//a.test/i.png)"),
    *("javascript:alert(1)", r"\href{javascript:x}{y}", r"\text{", "}", r"\color{red}", "|:-:|"),
    *("<img src=x onerror=alert(1)>", "<svg>", "</math>", r"\style{color:red}{x}", "x", " "),
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_yields_anything_that_runs_loads_or_restyles(text):
    page = Rendered(text)

    assert not set(page.tags) & {"script", "style", "img", "svg", "input", "iframe"}
    for name, value in page.attributes:
        assert not re.match("on|style|src|id$", name)
        assert "javascript:" not in (value or "")


def test_a_huge_answer_is_shown_whole_as_plain_text():
    text = "<b>$x$ " * MAX_RENDERED

    assert Rendered(text).text == text


def test_rendering_loses_no_word_of_mt_bench(data):
    lost = []
    for path in (data / "mt-bench/model_answer").iterdir():
        for row in map(json.loads, path.read_text("utf-8").splitlines()):
            for turn in row["choices"][0]["turns"]:
                page = Rendered(turn)
                shown = page.text + " ".join(value for _, value in page.attributes)
                # A fence's language and TeX's commands are markup, not words.
                words = re.findall("[A-Za-z]{4,}", re.sub(r"```\w+|\\\w+(\{\w+\*?\})?", "", turn))
                lost += [(path.stem, row["question_id"], one) for one in words if one not in shown]

    assert lost == []
