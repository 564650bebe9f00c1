"""TeX to the part of MathML that browsers draw."""

import html
import re
from xml.etree.ElementTree import Element, SubElement, tostring

from latex2mathml.commands import FUNCTIONS
from latex2mathml.converter import convert_to_element

_REWRITES = [
    # An answer's % is a percentage far more often than a comment.
    (re.compile(r"(\\\\)|\\?%"), lambda found: found[1] or r"\%"),
    # The converter knows only align, and would number its rows from (1) in every formula.
    (re.compile(r"(\\begin\{align(?:ed)?at\*?\})\{\d+\}"), lambda found: found[1]),
    (
        re.compile(r"(\\begin|\\end)\{(?:fl)?align(?:ed)?(?:at)?\*?\}"),
        lambda found: found[1] + "{align*}",
    ),
    (re.compile(r"\\\\\[-?[\d.]+ ?[a-z]{2}\]"), lambda _: r"\\"),
    (re.compile(r"\\arg(?![A-Za-z])"), lambda _: r"\operatorname{arg}"),
    (re.compile(r"\\label\{[^{}]*\}|\\no(?:number|tag)\b"), lambda _: ""),
]
# A few lines of macros can expand without bound.
_DEFINITION = re.compile(r"\\(?:def|let|(?:re)?new(?:command|environment))(?![A-Za-z])")
_UNKNOWN_COMMAND = re.compile(r"\\[A-Za-z]")
_ESCAPE_IN_TEXT = re.compile(r"\\([%$&#_])")
_ROWS = {"mrow", "mstyle", "mtd"}
_SCRIPTED = {"msub", "msup", "msubsup"}


def to_mathml(tex: str, displayed: bool) -> str | None:
    """None if the formula cannot be drawn faithfully."""
    if _DEFINITION.search(tex):
        return None
    for pattern, replacement in _REWRITES:
        tex = pattern.sub(replacement, tex)
    try:
        tree = convert_to_element(tex, display="block" if displayed else "inline")
    except Exception:  # the converter raises many kinds of error on broken TeX
        return None
    if any(_UNKNOWN_COMMAND.match(name.text or "") for name in tree.iter("mi")):
        return None
    for element in list(tree.iter()):
        # Its own serialiser would pass markup in \text{} through; ElementTree's escapes it.
        element.text = element.text and _ESCAPE_IN_TEXT.sub(r"\1", html.unescape(element.text))
        if element.tag in _ROWS:
            _space_functions(element)
            _stack_lines(element)
    return tostring(tree, encoding="unicode")


def _space_functions(row: Element) -> None:
    """Browsers space operators only, and would run "2 sin x" together."""
    spaced: list[Element] = []
    for child in row:
        if spaced and _need_space(spaced[-1], child):
            spaced.append(Element("mspace", width="0.167em"))
        spaced.append(child)
    row[:] = spaced


def _need_space(left: Element, right: Element) -> bool:
    if _is_function(left):
        return right.tag != "mo"
    return _is_function(right) and (left.tag != "mo" or html.unescape(left.text or "") == ")")


def _is_function(element: Element) -> bool:
    name = element[0] if element.tag in _SCRIPTED and len(element) else element
    return name.tag == "mi" and f"\\{name.text}" in FUNCTIONS


def _stack_lines(row: Element) -> None:
    """Browsers ignore MathML's line break, so the lines become the rows of a table."""
    if not any(map(_is_line_break, row)):
        return
    lines: list[list[Element]] = [[Element("mtd")]]
    for child in row:
        if _is_line_break(child):
            lines.append([Element("mtd")])
        elif child.tag == "mi" and child.text == "&":
            lines[-1].append(Element("mtd", columnalign="left"))
            lines[-1][0].set("columnalign", "right")
        else:
            lines[-1][-1].append(child)
    table = Element("mtable", displaystyle="true")
    for cells in lines:
        SubElement(table, "mtr").extend(cells)
    row[:] = [table]


def _is_line_break(element: Element) -> bool:
    return element.get("linebreak") == "newline"
