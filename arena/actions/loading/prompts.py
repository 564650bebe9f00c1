"""Matching prompts by id, or else by trimmed text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q

from arena.actions.loading.report import Report
from arena.formats.records import PromptFields
from arena.formats.row import BadRow, quoted, text_digest
from arena.models import Arena, Load, Prompt

_KEPT = ("external_id", "digest", "opening_digest", "category")


@dataclass(slots=True, eq=False)
class KnownPrompt:
    """A prompt without its text, so that all of an arena's fit in memory."""

    pk: int = 0
    external_id: str = ""
    digest: str = ""
    opening_digest: str = ""
    category: str = ""
    has_reference: bool = False
    unsaved: dict[str, Any] = field(default_factory=dict)


class PromptIndex:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._by_id: dict[tuple[str, str], KnownPrompt] = {}
        self._by_text: dict[str, KnownPrompt] = {}
        self._by_opening: dict[str, KnownPrompt] = {}
        self._completed: set[KnownPrompt] = set()
        has_reference = ExpressionWrapper(~Q(reference=[]), BooleanField())
        rows = arena.prompts.order_by("pk").values_list("prompt_set", "pk", *_KEPT, has_reference)
        for prompt_set, *values in rows:
            self._remember(KnownPrompt(*values), prompt_set)

    def resolve(
        self, load: Load, report: Report, wanted: Sequence[tuple[int, PromptFields]]
    ) -> list[KnownPrompt]:
        """The prompt for each (row, fields); those that the arena lacks are added."""
        found, new = [], []
        for row, fields in wanted:
            given = _columns(fields)
            if (known := self._match(row, fields, given)) is None:
                new.append(known := KnownPrompt(unsaved={"prompt_set": fields.prompt_set}))
            self._complete(known, fields, given)
            found.append(known)
        created = [Prompt(arena=self._arena, load=load, **known.unsaved) for known in new]
        for known, prompt in zip(new, Prompt.objects.bulk_create(created), strict=True):
            known.pk, known.unsaved = prompt.pk, {}
            report.new_prompts.add(prompt.pk)
        self._completed.update(known for known in found if known.unsaved)
        report.seen_prompts.update(known.pk for known in found)
        return found

    def save_completions(self) -> None:
        """Fill the gaps in existing prompts. These cannot be hidden, so they wait for the end."""
        for known in self._completed:
            Prompt.objects.filter(pk=known.pk).update(**known.unsaved)

    def _match(self, row: int, fields: PromptFields, given: dict[str, Any]) -> KnownPrompt | None:
        digest = given.get("digest", "")
        same_text = self._by_text.get(digest)
        if not fields.prompt_id:
            # A file with one turn per row can answer the opening of a longer prompt.
            return same_text or self._by_opening.get(digest)
        known = self._by_id.get((fields.prompt_set, fields.prompt_id))
        if known is None:
            return same_text if same_text and not same_text.external_id else None
        if digest and known.digest and digest not in (known.digest, known.opening_digest):
            raise BadRow(
                row,
                f"the prompt_id {quoted(fields.prompt_id)} already belongs to a different text. "
                "If this is another data set, name it in a prompt_set column or with --prompt-set.",
            )
        return known

    def _complete(self, known: KnownPrompt, fields: PromptFields, given: dict[str, Any]) -> None:
        """Take from the file whatever the prompt does not have yet."""
        missing = [name for name in _KEPT if name in given and not getattr(known, name)]
        for name in missing:
            setattr(known, name, given[name])
            known.unsaved[name] = given[name]
        if "digest" in missing:
            known.unsaved["turns"] = fields.turns
        if "external_id" in missing:
            known.unsaved["prompt_set"] = fields.prompt_set
        if fields.reference and not known.has_reference:
            known.has_reference, known.unsaved["reference"] = True, fields.reference
        if missing:
            self._remember(known, fields.prompt_set if fields.prompt_id else None)

    def _remember(self, known: KnownPrompt, prompt_set: str | None) -> None:
        if known.external_id and prompt_set is not None:
            self._by_id[prompt_set, known.external_id] = known
        if known.digest:
            self._by_text.setdefault(known.digest, known)
            self._by_opening.setdefault(known.opening_digest, known)


def _columns(fields: PromptFields) -> dict[str, Any]:
    columns = {"external_id": fields.prompt_id, "category": fields.category}
    if trimmed := fields.trimmed:
        columns |= {"digest": text_digest(trimmed), "opening_digest": text_digest(trimmed[:1])}
    return {name: value for name, value in columns.items() if value}
