"""Which voters' names mean the same in every file, and which only within a source."""

import re
from collections.abc import Hashable
from typing import Generic, TypeVar

_Source = TypeVar("_Source", bound=Hashable)

_ROLE = (
    r"(?:[a-z]+[ _-])?(?:voter|rater|annotator|annot|label+er|evaluator|eval|reviewer|assessor"
    r"|judge|grader|coder|tester|worker|turker|participant|respondent|subject|student|expert"
    r"|author|user|person|human|guest|anonymous|anon|unknown)"
)
# Longer numbers are ids that some system gave out, and are unlikely to meet by chance.
_NUMBER = r"[ _#.-]{0,2}\d{1,6}"
_PSEUDONYM = re.compile(rf"[a-z]{{0,2}}{_NUMBER}|[a-z]|{_ROLE}(?:{_NUMBER}|[ _-][a-z])?", re.I)
_EXPORTED = re.compile(r"voter-\d+")
_EMAIL_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
_BETWEEN_WORDS = re.compile(r"[ .'’_-]+")


def is_pseudonym(name: str) -> bool:
    """Tell whether unrelated files may well use this name for different people, as with 7 or P4."""
    return bool(_PSEUDONYM.fullmatch(name)) or is_exported(name)


def is_exported(name: str) -> bool:
    """Tell whether this is what an arena's export calls a voter."""
    return bool(_EXPORTED.fullmatch(name))


def is_real_name(name: str) -> bool:
    """Tell whether this is words or an e-mail address. In any other name, case may matter."""
    if "@" in name:
        return bool(_EMAIL_ADDRESS.fullmatch(name))
    if name[-1:].isdigit():  # most ids end so, and this tells them sooner
        return False
    words = _BETWEEN_WORDS.split(name.rstrip("."))
    return all(map(_is_word, words)) and not is_pseudonym(name)


def _is_word(text: str) -> bool:
    return text.isalpha() and (text.islower() or text.isupper() or text.istitle())


class VoterSources(Generic[_Source]):
    """The source that each voter of one file belongs to."""

    def __init__(self) -> None:
        self._of_exported: dict[str, _Source] = {}

    def of(self, name: str, source: _Source) -> _Source | None:
        """Return it for a vote in `source`, or None if the name is one voter everywhere."""
        if is_exported(name):
            # An export has many sources, and calls a voter the same in all of them.
            return self._of_exported.setdefault(name, source)
        return source if is_pseudonym(name) else None
