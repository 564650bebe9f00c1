"""Prompts that people typed over and over."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

# Asked this often by one voter, or this often and as this share of all that were asked.
BY_ONE_VOTER = 5
BY_ALL, SHARE_OF_ALL = 10, 0.001
# Operators and digits stay, since 2+2 and 2*2 are different questions.
_FILLER = re.compile(r"[\s.,;:!?'\"‘’“”…。、¿¡]+")


class Asking(NamedTuple):
    prompt: int
    text: str
    voter: Hashable
    context: str = ""  # "Sum this up" about two documents is two questions


@dataclass(frozen=True)
class Repeat:
    text: str
    prompts: list[int]
    votes: int
    evidence: str


def repeated_prompts(askings: Iterable[Asking]) -> list[Repeat]:
    """Two texts are one if they differ only in case, spacing and punctuation."""
    alike = defaultdict[tuple[str, str], list[Asking]](list)
    for one in askings:
        words = _FILLER.sub(" ", unicodedata.normalize("NFKC", one.text).casefold())
        alike[words.strip() or one.text, one.context].append(one)
    total, found = sum(map(len, alike.values())), []
    for group in alike.values():
        voters = Counter(one.voter for one in group if one.voter is not None)
        most = max(voters.values(), default=0)
        if most >= BY_ONE_VOTER or len(group) >= max(BY_ALL, SHARE_OF_ALL * total):
            evidence = f"Asked {len(group):,} times, of {total:,} prompts that people typed."
            evidence += f" One voter asked it {most:,} times." if most > 1 else ""
            prompts = sorted({one.prompt for one in group})
            found.append(Repeat(group[0].text, prompts, len(group), evidence))
    return found
