"""A rubric's criteria, each with its specificity, implicitness and actionability."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from django.db.models import Count, Q, QuerySet

from arena.arenas.items import shared_items
from arena.evals.rubrics.criteria import Origin
from arena.evals.rubrics.qualities import Instructions, mean_of, specificities
from arena.evals.rubrics.rates import CheckCounts, rate_of
from arena.messages.parts import DocumentPart, Messages, parts_of
from arena.rubrics.criteria import about, criteria_of
from arena.rubrics.models import ActionabilityTrial, Criterion, Rubric
from arena.rubrics.prompts import prompts_covered

COLUMNS = (
    *("criterion_id", "prompt_set", "prompt_id", "prompt", "criterion", "origin", "edited"),
    *("sources", "relevance", "specificity", "implicitness", "actionability", "mended", "revised"),
)
Figures = dict[str, Any]


def trials_of(rubric: Rubric) -> QuerySet[ActionabilityTrial]:
    own = ActionabilityTrial.objects.filter(criterion__rubric=rubric, criterion__is_removed=False)
    return own.filter(tried_with=rubric.tried_with)


def report_on(rubric: Rubric) -> Figures:
    found = Qualities(rubric)
    figures = {"origins": found.origins, "criteria": found.criteria}
    return about(rubric) | {"tried_with": rubric.tried_with} | figures


class Qualities:
    def __init__(self, rubric: Rubric) -> None:
        self._prompts = prompts_covered(rubric).in_bulk()
        known = {None, *self._prompts}
        found = (one for one in criteria_of(rubric) if one.prompt_id in known)
        self._criteria = sorted(found, key=lambda one: one.prompt_id or 0)
        self._trials = defaultdict[int, list[CheckCounts]](list)
        for criterion, prompt, *counts in (
            trials_of(rubric)
            .values_list("criterion", "prompt")
            .annotate(
                mended=Count("pk", filter=Q(is_mended=True)),
                unmended=Count("pk", filter=Q(is_mended=False)),
                failed=Count("pk", filter=~Q(error="")),
            )
        ):
            self._trials[criterion].append(CheckCounts(prompt, *counts))

    @cached_property
    def by_prompt(self) -> dict[int | None, list[Figures]]:
        """Those for every prompt come first, under None."""
        found = defaultdict[int | None, list[Figures]](list)
        pool, asked = specificities([one.text for one in self._criteria]), {}
        for one, specificity in zip(self._criteria, pool, strict=True):
            if one.prompt_id not in asked:
                asked[one.prompt_id] = self._instructions(one.prompt_id)
            measured = {"specificity": specificity}
            measured["implicitness"] = asked[one.prompt_id].implicitness(one.text)
            found[one.prompt_id].append(self._about(one) | measured | self._actionability(one))
        return dict(found)

    @property
    def criteria(self) -> list[Figures]:
        return [row for rows in self.by_prompt.values() for row in rows]

    @property
    def origins(self) -> list[Figures]:
        groups = ((one, [row for row in self.criteria if row["origin"] == one]) for one in Origin)
        return [self._summary(origin, rows) for origin, rows in groups if rows]

    @cached_property
    def _items(self) -> dict[int, Messages]:
        return shared_items(self._prompts.values())

    def _instructions(self, prompt: int | None) -> Instructions:
        items = [self._items[prompt]] if prompt else self._items.values()
        return Instructions(["\n".join(_texts_in(item)) for item in items])

    def _about(self, criterion: Criterion) -> Figures:
        prompt = self._prompts[criterion.prompt_id] if criterion.prompt_id else None
        return {
            "criterion_id": criterion.pk,
            "prompt_set": prompt.prompt_set if prompt else "",
            "prompt_id": prompt.external_id if prompt else "",
            "prompt": prompt.question if prompt and not prompt.external_id else "",
            "criterion": criterion.text,
            "origin": Origin(criterion.origin),
            "edited": criterion.is_edited,
            "sources": criterion.sources,
            "relevance": criterion.relevance,
        }

    def _actionability(self, criterion: Criterion) -> Figures:
        trials = self._trials.get(criterion.pk, [])
        mended, revised = sum(one.met for one in trials), sum(one.met + one.unmet for one in trials)
        share = mended / revised if revised else None
        return {"actionability": share, "mended": mended, "revised": revised}

    def _summary(self, origin: Origin, rows: list[Figures]) -> Figures:
        trials = [one for row in rows for one in self._trials.get(row["criterion_id"], [])]
        return {
            "origin": origin,
            "criteria": len(rows),
            **{
                name: mean_of(row[name] for row in rows) for name in ("specificity", "implicitness")
            },
            "actionability": rate_of(trials) | {"trials": len(trials)},
        }


def _texts_in(item: Messages) -> list[str]:
    return [message.text for message in item] + [one.text for one in parts_of(item, DocumentPart)]
