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

from arena.text.maths import maths_plugin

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
        "a": {"href"},
        "div": {"class", "role", "aria-level"},
        "mspace": {"width"},
        "ol": {"start"},
        "span": {"class"},
    },
    url_schemes={"http", "https", "mailto"},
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


# Images would let an answer call home. Entities and link definitions would hide characters.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True, "highlight": _highlight})
    .enable(["table", "strikethrough"])
    .disable(["image", "entity", "reference"])
    .use(maths_plugin)
)
_MARKDOWN.add_render_rule("heading_open", _open_heading)
_MARKDOWN.add_render_rule("heading_close", lambda *_: "</div>")


def render_markdown(text: str) -> str:
    if len(text) > MAX_RENDERED:
        return f'<div class="plain">{html.escape(text)}</div>'
    return _render(text)


@lru_cache(maxsize=2048)
def _render(text: str) -> str:
    return _CLEANER.clean(_MARKDOWN.render(text))
