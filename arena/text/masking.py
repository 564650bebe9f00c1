"""Hiding e-mail addresses, phone numbers and keys in text. Patterns, so they can miss."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")
_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?>(?:[A-Za-z0-9+/=\s:,]|-(?!-))*)"
    r"(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?"
    r"|(?<![\w-])(?:"
    r"(?:sk|pk|rk|gsk|xai|pplx|hf|r8|gh[pousr]|github_pat|glpat|xox[a-z]|pairena)[-_]"
    r"(?=[\w-]{0,80}(?:\d|[A-Z]{2}))[\w-]{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"
    r")",
    re.ASCII,
)
# A long value with a digit in it, after a word that calls it a secret.
_NAMED_KEY = re.compile(
    r"(?P<name>(?:(?:api|access|secret)[_ -]?key|secret|token|password)"
    r"[\"']?\s{0,3}[:=]\s{0,3}[\"']?|bearer\s)"
    r"(?=[\w+/=-]{0,80}\d)[\w+/=.-]{16,}+(?!\()",
    re.IGNORECASE | re.ASCII,
)
# A bare run of digits is more often a sum or an id, so a number needs a phone's own shape.
_PHONE = re.compile(
    r"(?<![\w.+/-])(?:"
    r"\+[1-9](?:[ .-]?\(?\d\)?){7,14}"
    r"|(?:1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d([ .-])\d{3}\1)\d{4}"
    r"|\(?0[1-9]\d{0,3}\)?[ /-]\d{3,4}[ -]?\d{3,4}"
    r"|0[1-9](?:[ .]\d\d){4}"
    r")(?![\w-]|[.,]\d)",
    re.ASCII,
)
_NAMED_PHONE = re.compile(
    r"(?P<name>\b(?:phone|tel|telephone|mobile|cell|fax|call|whatsapp)\b[a-z .:#]{0,16}?)"
    r"\d(?:[ .-]?\d){6,14}\b",
    re.IGNORECASE,
)
_PHONE_FIELD = re.compile(
    r"(?P<name>(?:phone|mobile|fax|whatsapp|(?<![a-z])(?:tel|cell))(?:[_ -]?(?:number|no))?"
    r"[\"']\s{0,3}:\s{0,3}[\"']?)\d(?:[ .-]?\d){6,14}(?!\w|\.\d)",
    re.IGNORECASE,
)
_LABELS = {
    _KEY: "[key]",
    _NAMED_KEY: "[key]",
    _EMAIL: "[email]",
    _PHONE: "[phone]",
    _NAMED_PHONE: "[phone]",
    _PHONE_FIELD: "[phone]",
}
# As in URLs and JSON, where each level of JSON inside a string doubles the backslashes.
_ESCAPE = re.compile(
    r'(?<!\\)\\++(?:u(?P<json>[0-9a-fA-F]{4})|(?P<letter>[nrtbf"/]))|%(?P<url>[2-7][0-9a-fA-F])'
)
_ENDS_JSON_KEY = re.compile(r'"\s*:\s*\Z')


@dataclass(frozen=True)
class _Mask:
    """The label that takes the place of a stretch of text."""

    start: int
    end: int
    label: str


def masked(text: str) -> str:
    """Return the text with its secrets masked. If it is JSON, it stays valid."""
    pieces, done = [], 0
    for mask in _masks_for(text):
        pieces += [text[done : mask.start], mask.label]
        done = mask.end
    return "".join([*pieces, text[done:]])


def places_when_masked(text: str, places: list[int]) -> list[int]:
    """Return where these places are in the masked text. One inside a secret goes to its end."""
    masks = _masks_for(text)
    shifts = [0]
    for mask in masks:
        shifts.append(shifts[-1] + len(mask.label) - (mask.end - mask.start))
    moved = []
    for place in places:
        before = bisect_left(masks, place, key=lambda mask: mask.start)
        end = masks[before - 1].end if before else 0
        moved.append(max(place, end) + shifts[before])
    return moved


def _masks_for(text: str) -> list[_Mask]:
    """Return the masks in order, with any that overlap made one."""
    masks: list[_Mask] = []
    for mask in sorted(_found_in(text), key=lambda mask: (mask.start, -mask.end)):
        if masks and mask.start < masks[-1].end:
            masks[-1] = _Mask(masks[-1].start, max(masks[-1].end, mask.end), masks[-1].label)
        else:
            masks.append(mask)
    return masks


def _found_in(text: str) -> Iterator[_Mask]:
    read = _Unescaped(text)
    for pattern, label in _LABELS.items():
        if pattern is _EMAIL and "@" not in read.text:
            continue
        for found in pattern.finditer(read.text):
            start = found.start() + len(found.groupdict().get("name", ""))
            quote = ""
            # In place of a number in JSON, the label needs quotation marks like those of its key.
            if key_end := _ENDS_JSON_KEY.search(read.text, found.start(), start):
                quote = text[read.place(key_end.start()) : read.place(key_end.start() + 1)]
            yield _Mask(read.place(start), read.place(found.end()), f"{quote}{label}{quote}")


class _Unescaped:
    """A text with the characters that its escapes stand for, as these can hide a secret."""

    def __init__(self, written: str) -> None:
        self._escapes: list[int] = []  # their places in `text`
        self._saved = [0]  # how much shorter the text is after each
        self.text = _ESCAPE.sub(self._character, written)

    def place(self, place: int) -> int:
        """Return where a place in `text` is in the written text."""
        return place + self._saved[bisect_left(self._escapes, place)]

    def _character(self, escape: re.Match[str]) -> str:
        self._escapes.append(escape.start() - self._saved[-1])
        self._saved.append(self._saved[-1] + len(escape[0]) - 1)
        if letter := escape["letter"]:
            return "\n" if letter.isalpha() else letter
        return chr(int(escape["json"] or escape["url"], 16))
