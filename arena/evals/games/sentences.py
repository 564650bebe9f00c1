"""Marking a sentence against an exercise's key, whatever its case and punctuation."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import islice, product

from arena.evals.graders.base import Task
from arena.evals.graders.strings import composed
from arena.evals.graders.translation import Bleu, Chrf

MOST_READINGS = 64
_OTHER_SENTENCE = re.compile(r"(?<=[.?!]) ?/")
# Words in brackets, unless they are a sentence of their own; or words with slashes between.
_CHOICE = re.compile(r"(\([^()]*+(?<![.?!])\)|(?<![^\W\d_])[^\W\d_]++(?>(?:/[^\W\d_]++)+))")
_SENTENCE_END = re.compile(r"[.?!](?!\d)|[(\n]")


def plain(text: str) -> str:
    text = composed(text).casefold().replace("'", "").replace("’", "")
    spaced = (" " if unicodedata.category(letter)[0] == "P" else letter for letter in text)
    return " ".join("".join(spaced).split())


def readings(key: str) -> list[str]:
    """Each answer that a key such as "She/He is (very) small." allows, in plain spelling."""
    found = [plain(key)]
    for sentence in _OTHER_SENTENCE.split(key):
        pieces = [
            _choices(piece) if place % 2 else [piece]
            for place, piece in enumerate(_CHOICE.split(sentence))
        ]
        found += [plain("".join(one)) for one in islice(product(*pieces), MOST_READINGS)]
    return list(dict.fromkeys(filter(None, found)))


def is_right(answer: str, allowed: Sequence[str]) -> bool:
    """Further sentences may follow, but not further words in the same sentence."""
    so_far, longest = "", max(map(len, allowed))
    for sentence in filter(None, map(plain, _SENTENCE_END.split(answer))):
        so_far = f"{so_far} {sentence}".lstrip()
        if so_far in allowed or len(so_far) > longest:
            break
    return so_far in allowed


def overlaps(answer: str, allowed: Sequence[str]) -> dict[str, float]:
    """sacrebleu's sentence scores, from 0 to 100."""
    task = Task(plain(answer), tuple(allowed))
    return {grader.name: grader.grade(task).value or 0.0 for grader in (Bleu(), Chrf())}


def _choices(piece: str) -> list[str]:
    return [piece[1:-1], ""] if piece.startswith("(") else piece.split("/")
