"""Reading names that differ only in case or in Unicode form as one name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from arena.formats.reading import RowListener
from arena.formats.records import Record, VoteRecord, split_source
from arena.formats.row import BadRow, Row
from arena.formats.vote_batch import FIELDS, VoteBatch
from arena.formats.voter_names import is_real_name
from arena.util.batches import batches
from arena.util.names import name_key, quoted
from ratings.numbering import Coded, Places

# So many rows are read ahead, to see how a new name is most often spelt.
ROWS_AT_ONCE, CHARACTERS_AT_ONCE = 1000, 2_000_000
MOST_REMEMBERED = 200_000
MOST_NOTES = 20
# The fields that hold each sort of name, in a record and in its prompt.
_IN_RECORD = {"model": ("model", "model_a", "model_b"), "source": ("source",), "voter": ("voter",)}
_IN_PROMPT = {"category": ("category",), "prompt set": ("prompt_set",)}

Read = tuple[Row, Sequence[Record]]
_Changes = dict[str, dict[str, str]]  # by field, the spelling for each name that needs another


class Spellings:
    """The one spelling of each name of one sort, such as models'.

    Args:
        stored: Gives the names that an arena has, when they are first needed.
        may_vary: Tells whether a name can be spelt in other ways.
    """

    def __init__(
        self, stored: Callable[[], Iterable[str]], may_vary: Callable[[str], bool]
    ) -> None:
        self._read_stored, self._may_vary = stored, may_vary
        self._unchanged: set[str] = set()

    def of(self, name: str) -> str:
        """Return the spelling that is in use for a name. If there is none, this becomes it."""
        if not self._may_vary(name):
            return name
        in_use = self._in_use.setdefault(name_key(name), [name])
        # If the arena has several, it tells them apart, and only the exact spelling finds one.
        return in_use[0] if len(in_use) == 1 else name

    def changes(self, columns: Sequence[Coded]) -> dict[str, str]:
        """Return the spelling for each name that needs another. A new one's most frequent wins."""
        if len(self._unchanged) > MOST_REMEMBERED:
            self._unchanged.clear()
        new = {name for column in columns for name in column.values if name not in self._unchanged}
        varying = set(filter(self._may_vary, new))
        self._unchanged |= new - varying
        if not varying:
            return {}
        counts = Counter[str]()
        for column in columns:
            for name, count in zip(column.values, np.bincount(column.codes).tolist(), strict=True):
                if name in varying:
                    counts[name] += count
        spelt = {name: self.of(name) for name, _ in counts.most_common()}
        self._unchanged.update(name for name in spelt if spelt[name] == name)
        return {name: spelling for name, spelling in spelt.items() if spelling != name}

    @cached_property
    def _in_use(self) -> dict[str, list[str]]:
        by_key = defaultdict(list)
        for name in set(filter(self._may_vary, self._read_stored())):
            by_key[name_key(name)].append(name)
        return by_key


def new_spellings(stored: Callable[[str], Iterable[str]] = lambda _: ()) -> dict[str, Spellings]:
    """Return those of each sort of name, given a way to get an arena's names of a sort."""
    return {
        sort: Spellings(partial(stored, sort), is_real_name if sort == "voter" else bool)
        for sort in (*_IN_RECORD, *_IN_PROMPT)
    }


def spelt_source(spellings: Mapping[str, Spellings], label: str) -> str:
    """Return a label that the user typed, such as judge:GPT-4, with its name as it is in use."""
    kind, name = split_source(label)
    name = spellings["source"].of(name)
    return f"{kind}:{name}" if kind else name


class Speller:
    """Respells the names in one pass over a file, and tells its listener so."""

    def __init__(self, spellings: Mapping[str, Spellings], listener: RowListener) -> None:
        self._spellings, self._listener = spellings, listener
        self._told: set[tuple[str, str]] = set()

    def rows(self, read: Iterable[Read]) -> Iterator[Read]:
        for part in batches(read, ROWS_AT_ONCE, CHARACTERS_AT_ONCE, lambda one: one[0].size):
            records = [record for _, found in part for record in found]
            prompts = [record.prompt for record in records]
            own = self._changes(_IN_RECORD, partial(_column_of, records))
            of_prompts = self._changes(_IN_PROMPT, partial(_column_of, prompts))
            if not own and not of_prompts:
                yield from part
                continue
            for row, found in part:
                respelt = [_respelt_record(record, own, of_prompts) for record in found]
                votes = (one for one in respelt if isinstance(one, VoteRecord))
                alone = [one.model_a for one in votes if one.model_a == one.model_b]
                if alone:
                    self._listener.refuse(_against_itself(row, alone[0]))
                else:
                    yield row, respelt

    def votes(self, batch: VoteBatch) -> VoteBatch:
        """This takes a step for each distinct name, and none for each vote."""
        own = self._changes(_IN_RECORD, lambda field: batch[field] if field in FIELDS else None)
        of_prompts = self._changes(_IN_PROMPT, partial(_prompts_column, batch["prompt"]))
        if not own and not of_prompts:
            return batch
        columns = {
            field: batch[field].map(partial(_spelt, spellings))
            for field, spellings in own.items()
            if field in FIELDS
        }
        if of_prompts:
            columns["prompt"] = batch["prompt"].map(partial(_respelt, changes=of_prompts))
        respelt = replace(batch, column=batch.__getitem__, _records=None, _columns=columns)
        return _without_lone_models(respelt, self._listener)

    def _changes(
        self, fields: Mapping[str, Sequence[str]], column: Callable[[str], Coded | None]
    ) -> _Changes:
        changes: _Changes = {}
        for sort, names in fields.items():
            spellings = self._spellings[sort].changes(list(filter(None, map(column, names))))
            for name, spelling in spellings.items():
                self._tell(sort, name, spelling)
            if spellings:
                changes |= dict.fromkeys(names, spellings)
        return changes

    def _tell(self, sort: str, name: str, spelling: str) -> None:
        if (sort, name) not in self._told and len(self._told) < MOST_NOTES:
            self._told.add((sort, name))
            self._listener.advise(
                f"{quoted(name)} is read as the {sort} {quoted(spelling)}, as they differ only in "
                "case or in Unicode form."
            )


def _column_of(holders: Sequence[object], field: str) -> Coded | None:
    names = [getattr(one, field, "") for one in holders]
    return Coded.of(names) if any(names) else None


def _prompts_column(prompts: Coded, field: str) -> Coded | None:
    names = _column_of(prompts.values, field)
    return names and Coded(names.values, names.codes.take(prompts.codes))


def _spelt(spellings: dict[str, str], name: str) -> str:
    return spellings.get(name, name)


def _respelt(holder: Any, changes: _Changes) -> Any:
    """Return a record or a prompt with its names changed."""
    names = {field: getattr(holder, field, "") for field in changes}
    changed = {field: changes[field][one] for field, one in names.items() if one in changes[field]}
    return replace(holder, **changed) if changed else holder


def _respelt_record(record: Record, own: _Changes, of_prompts: _Changes) -> Record:
    respelt: Record = _respelt(record, own)
    return replace(respelt, prompt=_respelt(record.prompt, of_prompts))


def _without_lone_models(batch: VoteBatch, listener: RowListener) -> VoteBatch:
    """Refuse the votes whose two sides have turned out to be one model."""
    models = Places()
    a, b = (
        models.of(batch[side].values).take(batch[side].codes) for side in ("model_a", "model_b")
    )
    lone = np.flatnonzero(a == b)
    if not len(lone):
        return batch
    refused = batch.take(lone)
    for row, model in zip(refused.rows(), refused["model_a"], strict=True):
        listener.refuse(_against_itself(row, model))
    return batch.take(np.flatnonzero(~np.isin(batch.numbers, refused.numbers)))


def _against_itself(row: Row, model: str) -> BadRow:
    return row.error(
        f"{quoted(model)} is on both sides, as names that differ only in case are one model. "
        "Rename one of them, or remove the row."
    )
