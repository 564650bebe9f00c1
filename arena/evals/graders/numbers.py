"""Which number a reply gives as its answer: exactly, in linear time, and evaluating nothing."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from arena.evals.graders.base import Unreadable
from arena.evals.graders.letters import before_next_question

MAX_CHARACTERS = 300  # of one number, or of the contents of a box
MAX_EXPONENT = 1_000
MAX_DECIMAL_PLACES = 50  # a number that needs more is spelled as a fraction

_LATEX_TEXT = re.compile(r"\\(?:text|textbf|mathrm|mathbf|mbox)\{([^{}]*+)\}")
_DECORATION = re.compile(
    r"\\?[$%]|[€£¥₹`°]|\*\*|\\[!,;()\[\]]|\\left|\\right|\^\\circ|\^\{\\circ\}"
)

_DIGITS = r"(?:[1-9][0-9]{0,2}+(?>(?:,[0-9]{3}(?![0-9]))+)|[0-9]++)"
_DECIMAL = rf"(?:{_DIGITS}(?>(?:\.[0-9]++)?)|(?<!\.)\.[0-9]++)"
_NUMBER = re.compile(
    rf"""
    (?=[-+.0-9\\])
    (?P<sign> (?<![0-9A-Za-z)}}]) [-+] )?
    (?:
        (?P<whole>(?<![0-9])[0-9]++\ ?)? \\[dt]?frac
        (?: \{{\ ?(?P<top>-?{_DECIMAL})\ ?\}} \{{\ ?(?P<bottom>-?{_DECIMAL})\ ?\}}
          | (?P<two_digits>[0-9]{{2}}) )
      | (?<![0-9A-Za-z_]) (?<![0-9]\.)
        (?: (?P<mixed>[0-9]++\ ) (?=[0-9]++/[0-9]) )?
        (?P<decimal>{_DECIMAL})
        (?: \ ?/\ ? (?P<divisor>-?{_DECIMAL})
          | (?: [eE] | \ ?(?:\\times|\\cdot|[×x*])\ ?10\^\{{? ) (?P<exponent>[-+]?[0-9]++) \}}? )?
    )
    """,
    re.VERBOSE,
)
_CUE = re.compile(
    r"""
    (?: \banswer \s*+ (?: is\b \s*+ :? | [:=] ) | (?P<hashes>\#{4}) (?!\#) )
    \s*+ (?: (?:about|approximately|exactly|roughly|[≈~]|[a-z]\ ?=) \s*+ )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NOT_A_NUMBER = re.compile(r"(?:nan|-?inf(?:inity)?|-?\\infty|-?∞|undefined)(?!\w)", re.IGNORECASE)
_REST_OF_HEADING = re.compile(r"[.):] ++\w")
_REST_OF_SUM = re.compile(r"[-+*/×÷x ()0-9.,]{0,200}+= *+")
_OR = re.compile(r",? or ")
_UNIT_POWER = re.compile(r"(?<=[A-Za-z])\^(?:-?[0-9]|\{-?[0-9]\})")
# "2 m" and "2kg" have a unit; "2a" and "2 x" have a variable.
_UNITS = re.compile(r"\.?(?!\s*+[a-cinxyz]\Z)(?:(?:\s|[A-Za-z]{2})[A-Za-z\s./]*+)?")
_FORMULA_BEFORE = re.compile(r"(?:[\^√_]|\\sqrt|\\frac(?=\{)|\}(?=\{)|(?:\\pi|π)/)[{(]?\Z")
_FORMULA_AFTER = re.compile(
    r"[\^²³¼½¾]|[a-z]? ?[-+×*] ?[0-9\\π√]| ?(?:[√π]|\\(?:sqrt|pi|[dt]?frac)|/ ?[\\π√])"
)
_PUNCTUATED = re.compile(r"(?<![0-9])[0-9]++(?>(?:[.,][0-9]++)+)")
_WITH_DECIMAL_COMMA = re.compile(
    r"(?:[1-9][0-9]{0,2}+(?>(?:\.[0-9]{3})+)|[0-9]++)(?>(?:,[0-9]++)?)"
)


@dataclass(frozen=True)
class Number:
    value: Fraction
    reason: str


def read_number(reply: str) -> Number:
    """The last box, else the number after the last cue, else the last number."""
    text = _cleaned(before_next_question(reply))
    if marked := _boxed(text) or _after_cue(text):
        return marked
    if last := deque(_NUMBER.finditer(text), maxlen=1):
        return Number(_value(last[0]), "The last number in the answer.")
    raise Unreadable("No number was found.")


def read_reference_number(reference: str) -> Fraction:
    """A worked solution must mark its result; other text must hold just one number."""
    text = _cleaned(reference)
    if marked := _boxed(text) or _after_cue(text):
        return marked.value
    numbers = _NUMBER.finditer(text)
    if (first := next(numbers, None)) is None:
        raise Unreadable("No number was found.")
    if next(numbers, None):
        cure = ""
        if "," in text and with_decimal_points(text) != text:
            cure = " If the comma is its decimal mark, give --decimal comma, or decimal=comma."
        raise Unreadable(f"It holds several numbers.{cure}")
    return _value(first)


def with_decimal_points(text: str) -> str:
    """1.200,5 becomes 1200.5. What cannot have been written that way, such as 3.5, stays."""

    def respelled(found: re.Match[str]) -> str:
        if _WITH_DECIMAL_COMMA.fullmatch(found[0]):
            return found[0].replace(".", "").replace(",", ".")
        return found[0]

    return _PUNCTUATED.sub(respelled, text.replace("{,}", ","))


def spelled(number: Fraction) -> str:
    """1200, 0.5 or 1/3."""
    scaled = abs(number) * 10**MAX_DECIMAL_PLACES
    if number.denominator == 1 or scaled.denominator != 1:
        return str(number)
    whole, places = divmod(scaled.numerator, 10**MAX_DECIMAL_PLACES)
    return f"{'-' if number < 0 else ''}{whole}.{places:0{MAX_DECIMAL_PLACES}}".rstrip("0")


def _cleaned(text: str) -> str:
    text = text.replace("\u2212", "-").replace("{,}", ",").replace("\\ ", " ")
    return _UNIT_POWER.sub("", _DECORATION.sub("", _LATEX_TEXT.sub(r" \1", text)))


def _boxed(text: str) -> Number | None:
    _, box, rest = text.rpartition("\\boxed{")
    if not box:
        return None
    result = "".join(_until_closed(rest)).rpartition("=")[2].strip()
    found = _NUMBER.match(result)
    if found and _UNITS.fullmatch(result, found.end()):
        return Number(_value(found), "The number in the last box.")
    raise Unreadable("The last box holds something other than one number.")


def _until_closed(text: str) -> Iterator[str]:
    depth = 1
    for character in text[: MAX_CHARACTERS + 1]:
        depth += (character == "{") - (character == "}")
        if not depth:
            return
        yield character
    raise Unreadable(f"The last box does not close within {MAX_CHARACTERS} characters.")


def _after_cue(text: str) -> Number | None:
    last = None
    for cue in _CUE.finditer(text):
        found = _NUMBER.match(text, cue.end()) or _NOT_A_NUMBER.match(text, cue.end())
        # "#### 2. Add them up" is a Markdown heading.
        if found and not (cue["hashes"] and _REST_OF_HEADING.match(text, found.end())):
            last = found
    if last is None:
        return None
    if last.re is _NOT_A_NUMBER:
        raise Unreadable("The answer is not a finite number.")
    if working := _REST_OF_SUM.match(text, last.end()):  # "The answer is 3 + 4 = 7"
        last = _NUMBER.match(text, working.end()) or last
    value = _value(last)
    joiner = _OR.match(text, last.end())
    if joiner and (other := _NUMBER.match(text, joiner.end())) and _differs(other, value):
        raise Unreadable("The answer hedges between two numbers.")
    return Number(value, "The number after the last answer cue.")


def _differs(other: re.Match[str], value: Fraction) -> bool:
    """False for a restatement: "1/3 or 0.333", "0.5 or 50%"."""
    second = _value(other)
    if second.denominator == value.denominator == 1:
        return second != value
    return all(abs(one - value) > abs(value) / 50 for one in (second, second / 100, second * 100))


def _value(found: re.Match[str]) -> Fraction:
    text, (start, end) = found.string, found.span()
    if end - start > MAX_CHARACTERS:
        raise Unreadable(f"The number is over the limit of {MAX_CHARACTERS} characters.")
    if _FORMULA_BEFORE.search(text, max(0, start - 8), start) or _FORMULA_AFTER.match(text, end):
        raise Unreadable("The number is part of a formula, and formulas are not worked out.")
    exponent = int(found["exponent"] or 0)
    if abs(exponent) > MAX_EXPONENT:
        raise Unreadable(f"The exponent is over the limit of {MAX_EXPONENT:,}.")
    parts = found["two_digits"] or (
        found["top"] or found["decimal"],
        found["bottom"] or found["divisor"] or "1",
    )
    top, bottom = (Fraction(part.replace(",", "")) for part in parts)
    if not bottom:
        raise Unreadable("The number divides by zero.")
    size = int(found["whole"] or found["mixed"] or 0) + top / bottom * Fraction(10) ** exponent
    return -size if found["sign"] == "-" else size
