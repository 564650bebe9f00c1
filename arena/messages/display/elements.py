"""The small pieces of HTML. Every text from a file passes through `escaped` or Markdown."""

import html
import re

from arena.text.direction import direction_of

# A text up to this long is read at a glance, so it is not folded.
SHORT = 280
_PREVIEW = 160
# Controls that reorder the text around them, or that a browser would not draw.
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069]")
_WEB_ADDRESS = re.compile(r"(?i:https?)://[^\s\0-\x1f]+")


def escaped(text: str) -> str:
    """Return the text as HTML, with its control characters spelt out."""
    return html.escape(_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def clipped(text: str, length: int = _PREVIEW) -> str:
    """Return the start of the text, on one line."""
    line = " ".join(text[: 4 * length].split())
    is_whole = len(line) <= length and len(text) <= 4 * length
    return line if is_whole else line[:length].rstrip() + "…"


def is_short(text: str) -> bool:
    return len(text) <= SHORT and text.count("\n") < 6


def label(text: str) -> str:
    return f'<span class="trace-label">{escaped(text)}</span>'


def preview(text: str) -> str:
    line = clipped(text)
    return f'<span class="trace-preview" dir="{direction_of(line)}">{escaped(line)}</span>'


def verbatim(text: str) -> str:
    return f'<div class="verbatim" dir="{direction_of(text)}">{escaped(text)}</div>'


def fold(heading: str, gist: str, body: str, is_open: bool = False) -> str:
    """Return a section that shows its gist while it is closed. `heading` and `body` are HTML."""
    return (
        f'<details class="fold"{" open" if is_open else ""}>'
        f"<summary>{heading} {preview(gist)}</summary>"
        f'<div class="fold-body">{body}</div></details>'
    )


def source_link(address: str) -> str:
    """Return a link to a web address. Any other address is only shown."""
    if not address:
        return ""
    shown = escaped(address)
    if _WEB_ADDRESS.fullmatch(address):
        shown = f'<a href="{shown}" target="_blank" rel="nofollow noopener noreferrer">{shown}</a>'
    return f'<div class="trace-source" dir="ltr">{shown}</div>'
