"""Numbers and dates as a spreadsheet shows them, by the format codes of ECMA-376.

Fractions, conditions and formats that depend on the reader's country are not applied.
"""

import re
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|e[+-]0+|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL
)
_DIGITS = ("0", "#", "?")
# Excel shows these two built-in formats, and any with a system locale, in each country's own way.
_LOCAL_DATE = re.compile(r"mm-dd-yy$|m/d/yy h:mm$|\[\$-(?:F[48]00|x-sys)", re.IGNORECASE)
_DATE_PARTS = {
    "yy": "%y", "yyyy": "%Y", "mm": "%m", "mmm": "%b", "mmmm": "%B",
    "dd": "%d", "ddd": "%a", "dddd": "%A", "hh": "%H", "ss": "%S", "am/pm": "%p",
}  # fmt: skip
# Excel keeps 15 digits of a number, and rounds a half away from zero.
_EXCEL_DIGITS = ".15g"
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def shown_number(value: float, code: str) -> str | None:
    """Return None if the format cannot be applied, or shows nothing."""
    if code == "General":  # most cells, so this is kept quick
        return str(value) if isinstance(value, int) else _general(value)
    sections = _sections(code)
    place = 1 if value < 0 else 2 if value == 0 else 0
    has_own = place < len(sections)
    tokens = sections[place if has_own else 0]
    lowered = [token.lower() for token in tokens]
    if re.search(r"\[[<>=]", code) or "/" in tokens or "@" in tokens:
        return None

    number = abs(Decimal(format(value, _EXCEL_DIGITS))) * 100 ** tokens.count("%")
    texts = list(map(_literal, tokens))
    if "general" in lowered:
        texts[lowered.index("general")] = _general(float(number))
    elif any(token in _DIGITS for token in tokens):
        _write_digits(number, tokens, texts)
    shown = "".join(texts).strip()
    is_negative = value < 0 and not has_own and re.search("[1-9]", shown)
    return f"-{shown}" if is_negative else shown or None


def _general(value: float) -> str:
    return format(Decimal(format(value, _EXCEL_DIGITS)), "f" if 1e-9 < abs(value) < 1e15 else "G")


def _write_digits(number: Decimal, tokens: list[str], texts: list[str]) -> None:
    """Put the number's digits into `texts`, at the places of their tokens."""
    end = next(
        (at for at, one in enumerate(tokens) if one[:2].lower() in ("e+", "e-")), len(tokens)
    )
    point = tokens.index(".") if "." in tokens[:end] else end
    whole = [at for at in range(point) if tokens[at] in _DIGITS]
    decimals = [at for at in range(point, end) if tokens[at] in _DIGITS]
    pattern = "".join(token for token in tokens[:end] if token in (*_DIGITS, ",", "."))
    # Each comma after the last digit stands for thousands.
    number /= 1000 ** (len(pattern) - len(pattern.rstrip(",")))
    step = Decimal(1).scaleb(-len(decimals))
    if end < len(tokens):
        number, texts[end] = _with_exponent(number, len(decimals), len(whole), tokens[end])

    before, _, after = format(number.quantize(step, context=_ROUNDING), "f").partition(".")
    before = before.lstrip("0").zfill(sum(tokens[at] == "0" for at in whole))
    after = after.rstrip("0").ljust(sum(tokens[at] == "0" for at in decimals), "0")
    for at, token in enumerate(tokens):
        if token in (*_DIGITS, ","):
            texts[at] = ""
    for at, digit in zip(decimals, after, strict=False):
        texts[at] = digit
    if "," in pattern.rstrip(","):
        before = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", before)
    else:  # there may be text between the digits, as in 000-0000
        for at in reversed(whole[1:]):
            before, texts[at] = before[:-1], before[-1:]
    first = whole[0] if whole else min(point, len(texts) - 1)
    texts[first] = before + texts[first]


def _with_exponent(number: Decimal, decimals: int, whole: int, code: str) -> tuple[Decimal, str]:
    """With several digits before the point, the exponent is a multiple of their count."""
    power = Context(decimals + 1, ROUND_HALF_UP).plus(number).adjusted() if number else 0
    power -= power % max(whole, 1)
    sign = "-" if power < 0 else code[1].strip("-")
    return number.scaleb(-power), f"{code[0]}{sign}{abs(power):0{len(code) - 2}}"


def shown_date(value: date | time, code: str) -> str | None:
    """Return None if the format depends on the reader's country, or cannot be applied."""
    tokens = _sections(code)[0]
    if _LOCAL_DATE.match(code) or "0" in tokens:
        return None
    moment = datetime.combine(date.min, value) if isinstance(value, time) else value
    parts = [(at, one.lower()) for at, one in enumerate(tokens) if one[0].lower() in "ymdhsa"]
    kinds = " " + "".join(part[0] for _, part in parts) + " "
    texts = list(map(_literal, tokens))
    for number, (at, part) in enumerate(parts, start=1):
        directive = _DATE_PARTS.get(part * 2 if len(part) == 1 else part)
        if directive == "%m" and (kinds[number - 1] == "h" or kinds[number + 1] == "s"):
            directive = "%M"
        elif directive == "%H" and "a" in kinds:
            directive = "%I"
        if directive is None:
            return None
        text = moment.strftime(directive)
        texts[at] = str(int(text)) if part in ("m", "d", "h", "s") else text
    return "".join(texts).strip()


def _sections(code: str) -> list[list[str]]:
    """Return the tokens for positive numbers, and then any for negative ones and for zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [tokens for tokens in sections if tokens != ["@"]] or [["@"]]


def _literal(token: str) -> str:
    """Return the text that a token stands for. Colours and padding stand for none."""
    if token.startswith("[$"):  # a currency, and its locale
        return token[2:-1].partition("-")[0]
    if len(token) == 1:
        return token
    if token[0] == '"':
        return token[1:-1]
    return token[1] if token[0] == "\\" else ""
