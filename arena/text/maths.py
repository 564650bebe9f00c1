"""A markdown-it plugin that typesets TeX as MathML, and leaves prices and products alone."""

import html
import re
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

# Longer stretches are left as text, which also keeps the search for a closing mark linear.
MAX_LENGTH = 2000
_BODY = rf"(.{{1,{MAX_LENGTH}}}?)"
_DISPLAYED = [re.compile(form, re.DOTALL) for form in (rf"\$\${_BODY}\$\$", rf"\\\[{_BODY}\\\]")]
_IN_LINE = [
    re.compile(rf"\\\({_BODY}\\\)", re.DOTALL),
    # Pandoc's rule, and no word may touch either mark: "$5 or $10" and "$HOME/$USER" are text.
    re.compile(
        rf"(?<![A-Za-z0-9$])\$(?!\s)([^$`\n]{{1,{MAX_LENGTH}}})(?<![\s\\])\$(?![A-Za-z0-9{{(])"
    ),
]
_PRODUCT = re.compile(r"(?<=[A-Za-z0-9)])(?:\*(?=[A-Za-z0-9(])|\*\*(?=[0-9]))")
_MAX_BLOCK_LINES = 60


def maths_plugin(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.before("escape", "maths", _read_in_line)
    markdown.inline.ruler.before("emphasis", "product", _read_product)
    markdown.block.ruler.before("fence", "maths", _read_block, {"alt": ["paragraph", "list"]})
    markdown.add_render_rule("maths", _render)


def _read_in_line(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    for form in (*_DISPLAYED, *_IN_LINE):
        if found := form.match(state.src, state.pos, state.posMax):
            if not silent:
                _fill(state.push("maths", "math", 0), found, displayed=form in _DISPLAYED)
            state.pos = found.end()
            return True
    return False


def _read_product(state: StateInline, silent: bool) -> bool:
    """Markdown would turn 2*3*4 into 234 with the 3 in italics."""
    found = _PRODUCT.match(state.src, state.pos, state.posMax)
    if found and not silent:
        state.pending += found[0]
    if found:
        state.pos = found.end()
    return bool(found)


def _read_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A formula on lines of its own, whose lines could otherwise be read as lists or headings."""
    if not state.src.startswith(("$$", "\\["), state.bMarks[start] + state.tShift[start]):
        return False
    for stop in range(start + 1, min(end, start + _MAX_BLOCK_LINES) + 1):
        text = state.getLines(start, stop, state.blkIndent, False).strip()
        if found := next(filter(None, (form.match(text) for form in _DISPLAYED)), None):
            if found.end() < len(text):
                return False
            if not silent:
                _fill(state.push("maths", "math", 0), found, displayed=True)
                state.line = stop
            return True
    return False


def _fill(token: Token, found: re.Match[str], displayed: bool) -> None:
    token.content, token.markup, token.info = found[1], found[0], "block" if displayed else "inline"


def _render(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    try:
        tree = convert_to_element(
            token.content.replace("{aligned}", "{align*}"), display=token.info
        )
    except Exception:  # the converter raises many kinds of error on broken TeX
        return f"<code>{html.escape(token.markup)}</code>"
    # Its own serialiser would pass markup in \text{} through; ElementTree's escapes it.
    for element in tree.iter():
        element.text = element.text and html.unescape(element.text)
    return tostring(tree, encoding="unicode")
