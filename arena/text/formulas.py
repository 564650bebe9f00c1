"""Telling where TeX starts and ends in prose, which also uses $ for prices and variables."""

import re

# Longer stretches are left as text, which also keeps the search for a closing mark linear.
MAX_LENGTH = 2000
_UP_TO_MAX = f"{{1,{MAX_LENGTH}}}"
_ENVIRONMENT = (
    r"(?:align(?:at|ed)?|array|cases|displaymath|eqnarray|equation|flalign|gather(?:ed)?|multline"
    r"|split|[pbBvV]?matrix)\*?"
)
_DELIMITED = [
    re.compile(form, re.DOTALL)
    for form in (
        rf"\$\$(?P<tex>.{_UP_TO_MAX}?)\$\$",
        rf"\\\[(?P<tex>(?>(?:[^\\]|\\[^\[\]]){_UP_TO_MAX}))\\\]",
        rf"\\\((?P<tex>(?>(?:[^\\]|\\[^()]){_UP_TO_MAX}))\\\)",
        rf"(?P<tex>\\begin\{{(?P<name>{_ENVIRONMENT})\}}.{_UP_TO_MAX}?\\end\{{(?P=name)\}})",
    )
]
_BETWEEN_DOLLARS = re.compile(rf"(?<!\$)\$(?P<tex>(?>(?:[^$`\n\\]|\\.){_UP_TO_MAX}))\$")
# In a regular expression, \( and \[ stand for the brackets themselves.
_REGEX_SIGN = re.compile(r"(?<!\\)\\[dsw](?![A-Za-z])|\.[*+][?)]|^\.[*+]$|\[\^|\][*+]\)?$")

_WORD_BEFORE = re.compile(r"(?<=[A-Za-z0-9])")
_WORD_AFTER = re.compile(r"[A-Za-z0-9{(]|[_^][0-9{]|\\[A-Za-z]")
_SUFFIX = re.compile(r"(?<=[A-Za-z0-9)}]\$)(?:st|nd|rd|th|s)\b")
_AMOUNT = re.compile(r" ?[0-9]")
_COMMAND = re.compile(r"\\(?:text|math|operatorname|begin|end)[a-z]*\{[^{}]*\}|\\[A-Za-z]+")
_WORD = re.compile(r"[A-Za-z]{3}")
_TEX_SIGN = re.compile(r"\\[A-Za-z]{2}|\^[-+\w{]|_[0-9{]|\b[A-Za-z]_[A-Za-z]\b")
_LETTER = re.compile(r"[A-Za-z]")
_ALGEBRA = re.compile(r"[A-Za-z](?:\([\w, ]+\))?|[-\w(|][^-+*/=<>]*[-+*/=<>].*[\w)|!]")


def find_formula(text: str, start: int, end: int) -> re.Match[str] | None:
    """The formula that opens at `start`, if any, with its source in the group "tex"."""
    if text[start] not in "$\\":
        return None
    for form in _DELIMITED:
        if found := form.match(text, start, end):
            return None if _REGEX_SIGN.search(found["tex"]) else found
    found = _BETWEEN_DOLLARS.match(text, start, end)
    return found if found and _dollars_mean_maths(found) else None


def is_displayed(formula: re.Match[str]) -> bool:
    return formula[0].startswith(("$$", r"\[", r"\begin"))


def _dollars_mean_maths(found: re.Match[str]) -> bool:
    text, tex = found.string, found["tex"]
    padded = tex != tex.strip()
    word_before = _WORD_BEFORE.match(text, found.start())
    word_after = _WORD_AFTER.match(text, found.end())
    # Pandoc's rule, and no word may touch either mark: "$5 or $10" and "$HOME/$USER" are text.
    if not (padded or word_before or word_after):
        return True

    # Anything looser has to look like TeX, and unlike two prices or a sentence.
    two_prices = _AMOUNT.match(tex) and _AMOUNT.match(text, found.end())
    if two_prices or _WORD.search(_COMMAND.sub(" ", tex)):
        return False
    if not padded:
        return bool(_TEX_SIGN.search(tex) or _SUFFIX.match(text, found.end()))
    if word_before or word_after:
        return False
    return bool(_TEX_SIGN.search(tex) or _is_algebra(tex))


def _is_algebra(tex: str) -> bool:
    spaced_alike = tex.startswith(" ") and tex.endswith(" ")
    return spaced_alike and bool(_LETTER.search(tex) and _ALGEBRA.fullmatch(tex.strip()))
