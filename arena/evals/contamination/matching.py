"""Whether a file's items are a benchmark's prompts, which may be worded around them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence

PHRASE_WORDS = 4
COMPARED_CHARACTERS = 2000
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|[nrt])")


class Matcher:
    def __init__(self, items: Sequence[str]) -> None:
        self._item_with, self._sizes = dict[int, int](), list[int]()
        for place, item in enumerate(items):
            phrases = _phrases(_ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), item))
            self._item_with.update(dict.fromkeys(phrases, place))
            self._sizes.append(len(phrases))

    def matches(self, prompts: Iterable[str]) -> bool:
        """Either may be a part of the other."""
        found = list(map(self._item_of, prompts))
        items = set(found) - {None}
        return 2 * len(items) > min(len(found), len(self._sizes))

    def _item_of(self, prompt: str) -> int | None:
        phrases = _phrases(prompt)
        shared = Counter(self._item_with[one] for one in phrases if one in self._item_with)
        for item, count in shared.most_common(1):
            if 3 * count >= min(len(phrases), self._sizes[item]):
                return item
        return None


def _phrases(text: str) -> set[int]:
    words = re.findall(r"\w+", text[:COMPARED_CHARACTERS].casefold())
    return set(map(hash, zip(*(words[skip:] for skip in range(PHRASE_WORDS)), strict=False)))
