"""Verdicts that are one word, told from the same word in a sentence."""

import re
from collections.abc import Collection

from arena.evals.judges.replies import Unreadable

_ANNOUNCED = re.compile(r"(?:(?:verdict|answer|grade)(?:[*\"]*:| is:?)[\s*\"'`\[]*|\[\[ ?)\Z", re.I)
_NEGATED = re.compile(r"(?:\bnot|n['’]t)(?: (?:very|so|that|a))? [*\"']*\Z", re.IGNORECASE)
_RUNS_ON = re.compile(r" ++(?!because|since|as\b|it\b|the\b)\w|-\w", re.IGNORECASE)
_LOOK_BACK = 24  # characters


def last_word(text: str, words: Collection[str]) -> str:
    """The last that is announced as a verdict, else the last that stands alone.

    So the "no" of "Yes, it has no errors" is not one, nor is either word of "yes or no".
    """
    word = rf"\b(?:{'|'.join(words)})\b"
    listing = rf"(?>(?:[\"'*\]]*+(?:,? or |, ?| ?/ ?)[\"'*\[]*+{word})*)"
    announced = alone = ""
    for found in re.finditer(word + listing, text, re.IGNORECASE):
        said = {one.casefold() for one in re.findall(word, found[0], re.IGNORECASE)}
        before = text[max(found.start() - _LOOK_BACK, 0) : found.start()]
        if len(said) > 1 or _NEGATED.search(before) or _RUNS_ON.match(text, found.end()):
            continue
        alone = said.pop()
        if _ANNOUNCED.search(before):
            announced = alone
    if not alone:
        raise Unreadable(f"The reply has no verdict of {' or '.join(words)}.")
    return announced or alone
