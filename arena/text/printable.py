def printable(text: str) -> str:
    """One line that a terminal, a table's cell or an SVG file can hold."""
    return "".join(char if char.isprintable() else " " for char in text)
