"""One rule, for every model, that tells an answer from the reasoning before it."""

import re

_OPENING = re.compile(r"<(?:think|thinking)>")
_CLOSING = re.compile(r"</(?:think|thinking)>")


def final_answer(text: str) -> str:
    """The text after any reasoning; empty if the reasoning never ends."""
    closing = _CLOSING.search(text)
    if _OPENING.match(text.lstrip()):
        return text[closing.end() :].lstrip() if closing else ""
    if closing is None:
        return text
    # Some chat templates write the opening tag themselves, so only the closing one arrives.
    # A tag inside code, or one that closes a tag in mid-text, is just being talked about.
    before = text[: closing.start()]
    if before.count("`") % 2 or _OPENING.search(before):
        return text
    return text[closing.end() :].lstrip()
