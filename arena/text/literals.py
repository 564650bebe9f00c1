"""A markdown-it plugin that keeps the punctuation of paths, patterns, names and calls."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, link

URL_SCHEMES = ("http", "https", "mailto")
_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
_DESTINATION = re.compile(rf"\]\(\s*<?(?:{_ADDRESS.pattern})", re.IGNORECASE)
_DUNDER = re.compile(r"(?<!_)__(?:[a-z][a-z0-9_]{0,60}|[A-Z][A-Z0-9_]{0,60})__(?!\w)")

# Marks that Markdown would act on. Before any other, a backslash is the writer's own.
_ESCAPE = re.compile(r"\\[*_`~$|#<>\[\]]")
_LIST_ESCAPE = re.compile(r"[ \t]*(?:\\[-+]|[0-9]+\\[.)])(?!\S)")
_PATH_OR_PATTERN = re.compile(r"\\[A-Za-z0-9.\\]|[:.%¯]\\[*_$]|\[\^|\.[*+][?)]|^\^|[\])][+{]")
# Stops short of code and maths, and of emphasis that closes after the word.
_TO_LAST_BACKSLASH = re.compile(r"\\(?:[^\s`$]{0,100}\\)?\S?")
_BACKSLASH = re.compile(r"\\\S?")
# How far to look either way for the rest of a word, which keeps the work linear.
_REACH = 100


def literals_plugin(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.at("escape", _read_backslash)
    markdown.inline.ruler.at("link", _read_link)
    markdown.inline.ruler.before("emphasis", "dunder", _read_dunder)


def is_address(url: str) -> bool:
    return bool(_ADDRESS.match(url))


def _read_backslash(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "\\":
        return False
    source, position = state.src, state.pos
    if _escapes_list_marker(source, position):
        return _keep(state, silent, _BACKSLASH, skip=1)
    if _PATH_OR_PATTERN.search(_word_around(source, position)):
        return _keep(state, silent, _TO_LAST_BACKSLASH)
    return _keep(state, silent, _ESCAPE, skip=1) or _keep(state, silent, _BACKSLASH)


def _escapes_list_marker(source: str, position: int) -> bool:
    line_start = source.rfind("\n", max(0, position - _REACH), position) + 1
    found = position - line_start < _REACH and _LIST_ESCAPE.match(source, line_start)
    return bool(found and found.end() == position + 2)


def _word_around(source: str, position: int) -> str:
    before = source[max(0, position - _REACH) : position + 1].split()[-1]
    return before[:-1] + source[position : position + _REACH].split()[0]


def _read_dunder(state: StateInline, silent: bool) -> bool:
    """Markdown would turn __init__ into "init" in bold."""
    return _keep(state, silent, _DUNDER)


def _read_link(state: StateInline, silent: bool) -> bool:
    """A link hides what is in its round brackets, so that has to be an address."""
    if state.src[state.pos] != "[":
        return False
    label_end = state.md.helpers.parseLinkLabel(state, state.pos, True)
    return label_end >= 0 and bool(_DESTINATION.match(state.src, label_end)) and link(state, silent)


def _keep(state: StateInline, silent: bool, pattern: re.Pattern[str], skip: int = 0) -> bool:
    """Take what the pattern matches here as plain text, less its first `skip` characters."""
    found = pattern.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.push("text", "", 0).content = found[0][skip:]
    state.pos = found.end()
    return True
