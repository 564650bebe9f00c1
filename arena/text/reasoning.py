"""One rule, for every model, that tells an answer from the reasoning before it."""

import re

_OPENING = re.compile(r"<(?:think|thinking)>")
_CLOSING = re.compile(r"</(?:think|thinking)>")
_LAST_TAG = re.compile(r" </(?:think|thinking)> ?\Z")


def final_answer(text: str) -> str:
    """The text after any reasoning; empty if the reasoning never ends."""
    closing = _CLOSING.search(text)
    if _OPENING.match(text.lstrip()):
        return text[closing.end() :].lstrip() if closing else ""
    if closing is None:
        return text
    # Some chat templates write the opening tag themselves, so only the closing one arrives.
    # A tag inside code, between two words, or closing one in mid-text is just being talked about.
    before, after = text[: closing.start()], text[closing.end() : closing.end() + 2]
    is_a_word = before[-1:] == " " and after[:1] == " " and after[1:].islower()
    if is_a_word or before.count("`") % 2 or _OPENING.search(before):
        return text
    return text[closing.end() :].lstrip()


def with_reasoning(reasoning: str, text: str) -> str:
    """One text, for reasoning that a provider sent in a field of its own."""
    if not reasoning:
        return text
    tamed = _CLOSING.sub(lambda tag: tag[0].replace("/", "\\/"), reasoning)
    return f"<think>{tamed}</think>{final_answer(text) if _OPENING.match(text.lstrip()) else text}"


def reasons_unmarked(text: str) -> bool:
    """Whether the text has reasoning that nothing announced."""
    return not _OPENING.match(text.lstrip()) and final_answer(text) != text


def answer_so_far(text: str, expect_reasoning: bool = False) -> str:
    """What can be shown of a text that is still growing."""
    start = text.lstrip()
    if "<think>".startswith(start) or "<thinking>".startswith(start):
        return ""
    if undecided := _LAST_TAG.search(text[-16:]):  # what follows will tell what it is
        text = text[: -len(undecided[0])]
    return "" if expect_reasoning and not has_closing_tag(text) else final_answer(text)


def has_closing_tag(text: str) -> bool:
    return bool(_CLOSING.search(text))
