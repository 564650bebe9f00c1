"""A move's notes: reasoning that the model sees again on later turns, then what it does not."""

_ASIDES = "--- Also noted ---"


def noted(reasoning: str, *asides: str) -> str:
    kept = [aside.strip() for aside in asides if aside.strip()]
    return "\n\n".join([reasoning, _ASIDES, *kept] if kept else [reasoning]).strip()


def remembered(notes: str) -> str:
    return notes.partition(_ASIDES)[0].strip()


def in_full(notes: str) -> str:
    """For quoting inside other notes."""
    return "\n\n".join(filter(None, map(str.strip, notes.split(_ASIDES))))
