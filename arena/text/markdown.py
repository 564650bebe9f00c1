"""Untrusted Markdown to safe HTML."""

import html
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from arena.text.indentation import indentation_plugin
from arena.text.lists import lists_plugin
from arena.text.literals import URL_SCHEMES, is_address, literals_plugin
from arena.text.maths import maths_plugin
from arena.text.tables import tables_plugin

# Past this many characters a text is shown as it is, since rendering would hold up the voter.
MAX_RENDERED = 50_000

_PROSE = "a blockquote br code div em hr li ol p pre s span strong table tbody td th thead tr ul"
_MATHS = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub "
    "msubsup msup mtable mtd mtext mtr munder munderover"
)
_MATHS_ATTRIBUTES = (
    "accent columnalign display displaystyle fence form linethickness mathvariant movablelimits "
    "stretchy"
)
_CLEANER = nh3.Cleaner(
    tags={*_PROSE.split(), *_MATHS.split()},
    attributes={
        **{tag: set(_MATHS_ATTRIBUTES.split()) for tag in _MATHS.split()},
        "a": {"href", "title"},
        "div": {"class", "role", "aria-level"},
        "li": {"value", "data-marker"},
        "menclose": {"notation"},
        "mspace": {"width"},
        "ol": {"start", "data-digits"},
        "span": {"class"},
    },
    url_schemes=set(URL_SCHEMES),
    link_rel="nofollow noopener noreferrer",
    # Blocks that scroll sideways must be reachable from the keyboard.
    set_tag_attribute_values={"a": {"target": "_blank"}, "pre": {"tabindex": "0"}},
)


def _highlight(code: str, language: str, _attributes: str) -> str:
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return ""
    return highlight(code, lexer, HtmlFormatter(nowrap=True, classprefix="hl-"))


def _open_heading(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """An answer's headings rank below the page's own in a screen reader's outline."""
    level = int(tokens[index].tag[1])
    return f'<div class="heading-{min(level, 3)}" role="heading" aria-level="{min(level + 2, 6)}">'


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Markdown would take <std::vector> for an address."""
        return is_address(url)


# Images would let an answer call home. Entities and link definitions would hide characters.
_MARKDOWN = (
    _Parser("commonmark", {"html": False, "breaks": True, "highlight": _highlight})
    .enable("strikethrough")
    .disable(["image", "entity", "reference"])
    .use(maths_plugin)
    .use(tables_plugin)
    .use(lists_plugin)
    .use(literals_plugin)
    .use(indentation_plugin)
)
_MARKDOWN.add_render_rule("heading_open", _open_heading)
_MARKDOWN.add_render_rule("heading_close", lambda *_: "</div>")


def render_markdown(text: str) -> str:
    return _plain(text) if len(text) > MAX_RENDERED else _remembered(text)


@lru_cache(maxsize=2048)
def _remembered(text: str) -> str:
    return render_once(text)


def render_once(text: str) -> str:
    """For a text that only one person will see, and that no cache should keep."""
    if len(text) > MAX_RENDERED:
        return _plain(text)
    tokens = _MARKDOWN.parse(text)
    # The parser silently drops whatever lies past its limit on nesting.
    if any(token.level + token.nesting >= _MARKDOWN.options["maxNesting"] for token in tokens):
        return _plain(text)
    return _CLEANER.clean(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _plain(text: str) -> str:
    return f'<div class="plain">{html.escape(text)}</div>'
