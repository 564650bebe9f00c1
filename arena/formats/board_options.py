"""Which votes a board takes and how it rates them, as an address spells it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, time
from typing import Self
from urllib.parse import urlencode

from arena.formats.records import aspect_named
from arena.util.errors import UserError
from arena.util.names import quoted, tidy_name
from ratings.board import CLUSTER_CHOICES
from ratings.strengths import TIE_MODELS

_SWITCH = {"": "", "0": "", "false": "", "off": "", "1": "1", "true": "1", "on": "1"}


class ReversedDates(UserError):
    pass


@dataclass(frozen=True)
class BoardOptions:
    """Each is in one spelling, and the defaults give the main board."""

    source: str = ""
    aspect: str = ""
    category: str = ""
    since: str = ""  # days in UTC, both included
    until: str = ""
    style: str = ""
    ties: str = "half"
    cluster: str = "auto"

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        text = {one.name: tidy_name(str(given.get(one.name) or one.default)) for one in fields(cls)}
        text["aspect"] = aspect_named(text["aspect"])
        text["style"] = text["style"].casefold()
        allowed = {"style": ("1", "0"), "ties": TIE_MODELS, "cluster": CLUSTER_CHOICES}
        for name, choices in allowed.items():
            if text[name] not in (_SWITCH if name == "style" else choices):
                raise UserError(f"{name} is {quoted(text[name])}; use {' or '.join(choices)}.")
        since, until = _day("since", text["since"]), _day("until", text["until"])
        if until and since > until:
            raise ReversedDates(f"since is {since}, which is after until, {until}. Swap them.")
        return cls(**text | {"since": since, "until": until, "style": _SWITCH[text["style"]]})

    @property
    def changes(self) -> dict[str, str]:
        """The options that are not at their defaults."""
        values = ((one, getattr(self, one.name)) for one in fields(self))
        return {one.name: value for one, value in values if value != one.default}

    @property
    def query(self) -> str:
        return urlencode(self.changes)

    @property
    def period(self) -> tuple[datetime, datetime] | None:
        if not (self.since or self.until):
            return None
        first, last = map(
            date.fromisoformat, (self.since or "1000-01-01", self.until or "9000-01-01")
        )
        return datetime.combine(first, time.min, UTC), datetime.combine(last, time.max, UTC)

    @property
    def labels(self) -> list[str]:
        """What sets this board apart, for titles."""
        phrases = {
            "source": self.source.replace(
                "judge:", "model-judged: ", self.source.startswith("judge:")
            ),
            "aspect": self.aspect,
            "category": self.category,
            "since": f"from {self.since}",
            "until": f"to {self.until}",
            "style": "style held equal",
            "ties": "Davidson's tie model",
            "cluster": f"resampling only {self.cluster}s",
        }
        return [phrases[name] for name in self.changes]


def _day(name: str, text: str) -> str:
    try:
        return text and date.fromisoformat(text).isoformat()
    except ValueError:
        raise UserError(f"{name} is {quoted(text)}; write a day like 2025-03-31.") from None
