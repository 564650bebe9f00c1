import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that a terminal, a table's cell or an SVG file can hold."""
    return "".join(char if char.isprintable() else " " for char in text)


def storable(text: str) -> str:
    return text if text.isascii() and "\0" not in text else _UNSTORABLE.sub("\ufffd", text)
