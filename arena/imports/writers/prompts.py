"""Matching prompts by id, or else by trimmed text."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q

from arena.arenas.models.arenas import Arena
from arena.arenas.models.loads import Load, PromptClaim
from arena.arenas.models.prompts import LIVE_PROMPT_SET, Prompt
from arena.db.bulk import LOOKUP_SIZE, chunks
from arena.formats.records import FileKind, PromptFields, PromptMatch
from arena.formats.row import BadRow
from arena.imports.report import ImportReport
from arena.messages.items import item_digest, opening_of
from arena.util.names import quoted

# Past this many, the index forgets them and looks up again those that it needs.
MOST_REMEMBERED = 50_000
_KEPT = ("external_id", "digest", "opening_digest", "category", "cluster")
PRIVATE_NOTE = (
    "Private prompt, which only owners see until one opens it on this load's page or loads with "
    "--open-prompts"
)
_HAS_REFERENCE = ExpressionWrapper(~Q(reference=[]), BooleanField())


@dataclass(slots=True, eq=False)
class KnownPrompt:
    """A prompt without its text."""

    pk: int = 0
    prompt_set: str = ""
    load: int | None = None
    external_id: str = ""
    digest: str = ""
    opening_digest: str = ""
    category: str = ""
    cluster: str = ""
    has_reference: bool = False
    is_private: bool = False
    unsaved: dict[str, Any] = field(default_factory=dict)


class PromptIndex:
    """By text alone, a private prompt never matches an open one: the answers in a chat log can
    hold what its owner's assistant knew of them, whatever was asked."""

    def __init__(self, arena: Arena, open_prompts: bool = False) -> None:
        self._arena, self._open_prompts = arena, open_prompts
        self._completed: dict[int, KnownPrompt] = {}
        self._claims: dict[tuple[int, int], list[str]] = {}  # by load and prompt
        self._forget()

    def resolve(
        self,
        load: Load,
        report: ImportReport,
        wanted: Sequence[tuple[int, PromptFields]],
        need_text: bool = False,
    ) -> list[KnownPrompt | None]:
        """The prompt for each (row, fields), added if the arena lacks it; None if it is refused."""
        if len(self._by_pk) > MOST_REMEMBERED + len(self._completed):
            self._forget()
        columns = [_columns(fields) if fields.messages else None for _, fields in wanted]
        self._look_up([fields for _, fields in wanted], columns)
        found: list[KnownPrompt | None] = []
        new: list[KnownPrompt] = []
        for (row, fields), given in zip(wanted, columns, strict=True):
            known = self._by_id.get((fields.prompt_set, fields.prompt_id))
            says_more = fields.category or fields.cluster or fields.reference
            if known is None or given or need_text or says_more:
                try:
                    known = self._settle(load, row, fields, given or _columns(fields), need_text)
                except BadRow as error:
                    report.refuse(error)
                    found.append(None)
                    continue
                if known.load is None and not known.pk:
                    known.load = load.pk
                    new.append(known)
            if known.is_private and known.digest:
                report.note(PRIVATE_NOTE, row)
            if known.load != load.pk:
                report.matched_prompts.add(known.pk)
            found.append(known)
        self._create(load, new)
        report.new_prompts += len(new)
        return found

    @property
    def texts_to_come(self) -> int:
        """How many prompts that the database has only an id for will gain their text."""
        return sum("digest" in known.unsaved for known in self._completed.values())

    def save_completions(self) -> None:
        """Fill the gaps in existing prompts. These cannot be hidden, so they wait for the end."""
        for known in self._completed.values():
            Prompt.objects.filter(pk=known.pk).update(**known.unsaved)
        claims = (
            PromptClaim(load_id=load, prompt_id=prompt, filled=filled)
            for (load, prompt), filled in self._claims.items()
        )
        PromptClaim.objects.bulk_create(claims, LOOKUP_SIZE)

    def _settle(
        self, load: Load, row: int, fields: PromptFields, given: dict[str, Any], need_text: bool
    ) -> KnownPrompt:
        if fields.match == PromptMatch.TEXT:
            fields = self._with_usable_id(fields, given["digest"])
            given["external_id"] = fields.prompt_id
        known = self._match(row, fields, given)
        if need_text and not fields.messages and not (known and known.digest):
            raise BadRow(
                row,
                f"no prompt has the id {quoted(fields.prompt_id)}. Load the file of "
                "prompts first or together with this one, or add a prompt column.",
            )
        known = known or KnownPrompt(unsaved={"prompt_set": fields.prompt_set})
        filled = self._complete(known, fields, given)
        if known.pk and filled:
            self._completed[known.pk] = known
        if known.pk and known.load != load.pk and (filled or load.kind == FileKind.PROMPTS):
            self._claims.setdefault((load.pk, known.pk), []).extend(filled)
        return known

    def _is_private(self, fields: PromptFields) -> bool:
        is_marked = fields.is_private or fields.prompt_set == LIVE_PROMPT_SET
        return is_marked and not self._open_prompts

    def _with_usable_id(self, fields: PromptFields, digest: str) -> PromptFields:
        """The id that the text already has, else the file's if that is free, else one made up.

        With no id at all, an export of a conversation's first turn would join any longer one.
        """
        holder = self._by_id.get((fields.prompt_set, fields.prompt_id))
        if holder and holder.digest in ("", digest):
            return fields
        same = self._by_text.get((digest, self._is_private(fields)))
        if same and same.external_id:
            return replace(fields, prompt_set=same.prompt_set, prompt_id=same.external_id)
        return replace(fields, prompt_id=digest) if holder or not fields.prompt_id else fields

    def _match(self, row: int, fields: PromptFields, given: dict[str, Any]) -> KnownPrompt | None:
        digest = given.get("digest", "")
        text = digest, self._is_private(fields)
        same_text = self._by_text.get(text)
        if not fields.prompt_id:
            # A file with one turn per row can answer the opening of a longer prompt.
            return same_text or self._by_opening.get(text)
        known = self._by_id.get((fields.prompt_set, fields.prompt_id))
        if known is None:
            return same_text if same_text and not same_text.external_id else None
        differs = digest and known.digest and digest not in (known.digest, known.opening_digest)
        if differs and fields.match != PromptMatch.ID:
            raise BadRow(
                row,
                f"the prompt_id {quoted(fields.prompt_id)} already belongs to a different text. "
                "If this is another data set, name it in a prompt_set column or with --prompt-set.",
            )
        return known

    def _complete(
        self, known: KnownPrompt, fields: PromptFields, given: dict[str, Any]
    ) -> list[str]:
        """Take from the file whatever the prompt does not have yet, and say what that was."""
        filled = {name: given[name] for name in _KEPT if name in given and not getattr(known, name)}
        for name, value in filled.items():
            setattr(known, name, value)
        if "digest" in filled:
            filled["messages"] = fields.messages
            known.is_private = known.unsaved["is_private"] = self._is_private(fields)
        if "external_id" in filled:
            filled["prompt_set"] = known.prompt_set = fields.prompt_set
        if fields.reference and not known.has_reference:
            known.has_reference, filled["reference"] = True, fields.reference
        if filled:
            known.unsaved |= filled
            self._remember(known)
        return list(filled)

    def _create(self, load: Load, new: list[KnownPrompt]) -> None:
        for part in chunks(new):
            prompts = [
                Prompt(arena_id=load.arena_id, load_id=load.pk, **one.unsaved) for one in part
            ]
            for known, prompt in zip(part, Prompt.objects.bulk_create(prompts), strict=True):
                known.pk, known.unsaved = prompt.pk, {}
                self._by_pk[known.pk] = known

    def _look_up(self, wanted: list[PromptFields], columns: list[dict[str, Any] | None]) -> None:
        ids = defaultdict(set)
        for fields in wanted:
            if fields.prompt_id and (fields.prompt_set, fields.prompt_id) not in self._by_id:
                ids[fields.prompt_set].add(fields.prompt_id)
        for prompt_set, missing in ids.items():
            for part in chunks(missing):
                # The last condition lets the database use the index, which is partial.
                self._fetch(Q(prompt_set=prompt_set, external_id__in=part) & ~Q(external_id=""))
        texts = [
            (one, given["digest"]) for one, given in zip(wanted, columns, strict=True) if given
        ]
        for part in chunks({digest for _, digest in texts} - self._looked_up):
            self._fetch(Q(digest__in=part), by_text=True)
            self._looked_up.update(part)
        bare = {
            digest
            for one, digest in texts
            if not one.prompt_id
            and one.match == PromptMatch.BOTH
            and (digest, self._is_private(one)) not in self._by_text
        }
        for part in chunks(bare):
            self._fetch(Q(opening_digest__in=part), by_text=True)

    def _fetch(self, condition: Q, by_text: bool = False) -> None:
        # By text, the arena is checked here, lest the database prefer its index to the digest's.
        prompts = Prompt.objects.all() if by_text else self._arena.prompts.all()
        columns = "arena", "pk", "prompt_set", "load", *_KEPT, _HAS_REFERENCE, "is_private"
        for arena, *values in prompts.filter(condition).values_list(*columns):
            if arena == self._arena.pk:
                self._remember(self._by_pk.setdefault(values[0], KnownPrompt(*values)))

    def _remember(self, known: KnownPrompt) -> None:
        """Of several with one text, the oldest is the one that the text alone finds."""
        if known.external_id:
            self._by_id[known.prompt_set, known.external_id] = known
        indexes = (self._by_text, known.digest), (self._by_opening, known.opening_digest)
        for index, digest in indexes:
            key = digest, known.is_private
            if digest and (key not in index or 0 < known.pk < index[key].pk):
                index[key] = known

    def _forget(self) -> None:
        """All but the prompts that differ from what the database has."""
        self._by_pk = dict(self._completed)
        self._by_id: dict[tuple[str, str], KnownPrompt] = {}
        # By a digest, and whether the prompt is private.
        self._by_text: dict[tuple[str, bool], KnownPrompt] = {}
        self._by_opening: dict[tuple[str, bool], KnownPrompt] = {}
        self._looked_up: set[str] = set()
        for known in self._completed.values():
            self._remember(known)


def _columns(fields: PromptFields) -> dict[str, Any]:
    columns = {
        "external_id": fields.prompt_id,
        "category": fields.category,
        "cluster": fields.cluster,
    }
    if fields.messages:
        columns["digest"] = fields.digest
        columns["opening_digest"] = item_digest(opening_of(fields.messages))
    return {name: value for name, value in columns.items() if value}
