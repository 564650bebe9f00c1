"""A markdown-it plugin that typesets TeX as MathML, and leaves prices and products alone."""

import html
import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from arena.text.formulas import find_formula, is_displayed
from arena.text.lines import line_text
from arena.text.mathml import to_mathml

_PRODUCT = re.compile(r"(?<=[A-Za-z0-9)])(?:\*(?=[A-Za-z0-9(])|\*\*(?=[0-9]))")
_MAX_BLOCK_LINES = 60


def maths_plugin(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.before("escape", "maths", _read_in_line)
    markdown.inline.ruler.before("emphasis", "product", _read_product)
    markdown.block.ruler.before("fence", "maths", _read_block, {"alt": ["paragraph", "list"]})
    markdown.add_render_rule("maths", _render)


def _read_in_line(state: StateInline, silent: bool) -> bool:
    found = find_formula(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        _fill(state.push("maths", "math", 0), found)
    state.pos = found.end()
    return True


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
    if not line_text(state, start).startswith(("$$", r"\[", r"\begin")):
        return False
    text = state.getLines(start, min(end, start + _MAX_BLOCK_LINES), state.blkIndent, False).strip()
    found = find_formula(text, 0, len(text))
    if not found or text[found.end() :].partition("\n")[0].strip():
        return False
    if not silent:
        _fill(state.push("maths", "math", 0), found)
        state.line = start + found[0].count("\n") + 1
    return True


def _fill(token: Token, found: re.Match[str]) -> None:
    token.content, token.markup = found["tex"], found[0]
    token.meta["displayed"] = is_displayed(found)


def _render(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    mathml = to_mathml(token.content, token.meta["displayed"])
    return mathml or f"<code>{html.escape(token.markup)}</code>"
