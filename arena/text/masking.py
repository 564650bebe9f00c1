"""Hiding e-mail addresses, phone numbers and keys in text. Patterns, so they can miss."""

import re

_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")
_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?>(?:[A-Za-z0-9+/=\s:,]|\\n|-(?!-))*)"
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
    r"((?:(?:api|access|secret)[_ -]?key|secret|token|password)"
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
    r"(\b(?:phone|tel|telephone|mobile|cell|fax|call|whatsapp)\b[a-z .:#]{0,16}?)"
    r"\d(?:[ .-]?\d){6,14}\b",
    re.IGNORECASE,
)


def masked(text: str) -> str:
    text = _NAMED_KEY.sub(r"\1[key]", _KEY.sub("[key]", text))
    if "@" in text:
        text = _EMAIL.sub("[email]", text)
    return _NAMED_PHONE.sub(r"\1[phone]", _PHONE.sub("[phone]", text))
