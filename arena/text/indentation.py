"""A markdown-it plugin that keeps the indentation of code and outlines written without a fence."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline, newline
from markdown_it.token import Token

from arena.text.lines import line_text

_OPENS_BODY = re.compile(
    r"(?:async )?(?:def|class|if|elif|else|for|while|with|try|except|finally|match)\b"
    r".*:(?: +#.*)?$|[^\\$]*[\[({]$"
)
_STATEMENT = re.compile(
    r"import \w|from [\w.]+ import |(?:return|raise|assert|del|def) |@\w|#include\b|//|[\])}]"
    r"|[A-Za-z_][\w.]*(?:\(.*\)(?: +#.*)?$|(?:\[[^\]]*\]|, \w+)* [-+*/]?= [^$\\]*$)|.*;$"
)
_MARKDOWN_BLOCK = re.compile(r"```|~~~|(?:[-+*]|[0-9]+[.)]) ")
# Imports and the like may come before the first indented line. The limit keeps the search linear.
_MAX_PREAMBLE_LINES = 12


def indentation_plugin(markdown: MarkdownIt) -> None:
    markdown.block.ruler.before("heading", "bare_code", _read_bare_code, {"alt": ["paragraph"]})
    markdown.inline.ruler.at("newline", _read_newline)
    markdown.add_render_rule("indent", _render_indent)


def _read_bare_code(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read as Markdown, code would lose its comment signs and be cut up at each blank line."""
    preamble = islice(_code_lines(state, start, end), _MAX_PREAMBLE_LINES)
    if not any(_opens_body(state, *lines) for lines in pairwise(preamble)):
        return False
    if not silent:
        state.line = max(_code_lines(state, start, end)) + 1
        code = state.getLines(start, state.line, state.blkIndent, False)
        state.push("code_block", "code", 0).content = code + "\n"
    return True


def _code_lines(state: StateBlock, start: int, end: int) -> Iterator[int]:
    """The lines from `start` on, blank ones aside, for as long as they could be one program."""
    for line in range(start, end):
        if state.isEmpty(line):
            continue
        text = line_text(state, line)
        if state.sCount[line] < state.blkIndent or text.startswith(("```", "~~~")):
            return
        indented = state.sCount[line] > state.sCount[start]
        # A comment differs from a heading only in having code right under it.
        comment = text.startswith("# ") and line + 1 < end and _is_code(line_text(state, line + 1))
        if not (indented or comment or _is_code(text)):
            return
        yield line


def _is_code(text: str) -> bool:
    return not _MARKDOWN_BLOCK.match(text) and bool(
        _OPENS_BODY.match(text) or _STATEMENT.match(text)
    )


def _opens_body(state: StateBlock, line: int, following: int) -> bool:
    return (
        state.sCount[following] > state.sCount[line]
        and bool(_OPENS_BODY.match(line_text(state, line)))
        and not _MARKDOWN_BLOCK.match(line_text(state, following))
    )


def _read_newline(state: StateInline, silent: bool) -> bool:
    line_start = state.pos + 1
    if not newline(state, silent):
        return False
    indent = state.src[line_start : state.pos].expandtabs(4)
    # A single space is a slip, or what a list's marker left over.
    if len(indent) > 1 and not silent:
        state.push("indent", "span", 0).content = indent
    return True


def _render_indent(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return f'<span class="indent">{tokens[index].content}</span>'
