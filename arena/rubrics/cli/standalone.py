"""Criteria for one instruction, with no database."""

import asyncio
from collections.abc import Callable
from typing import Any

from arena.arenas.models.contestants import Contestant
from arena.arenas.models.prompts import Prompt
from arena.endpoints.actions import apply_fields
from arena.endpoints.cli import model_options, split_model
from arena.endpoints.models.endpoints import Endpoint
from arena.endpoints.run_checks import check_can_run
from arena.evals.asking import Client, Meter
from arena.evals.budgets import Budget
from arena.evals.estimates import RunEstimate
from arena.evals.rubrics.qualities import Instructions, specificities
from arena.evals.rubrics.writing import WrittenCriteria, write_criteria
from arena.messages.items import item_of
from arena.rubrics.cli.options import Sources, recipe_in
from arena.rubrics.plan import writing_estimate
from arena.text.printable import printable
from arena.util.errors import UserError

COLUMNS = ("criterion", "origin", "sources", "relevance", "specificity", "implicitness")


class StandaloneRubricRun:
    def __init__(self, options: dict[str, Any], tell: Callable[[str], None]) -> None:
        self._instruction, self._recipe = options["instruction"].strip(), recipe_in(options)
        if not self._instruction:
            raise UserError("The instruction is blank.")
        name, address = split_model(options["model"])
        if not address:
            raise UserError("With no arena, give the model as NAME@URL.")
        self._endpoint = Endpoint(contestant=Contestant(name=name), model=name, address=address)
        apply_fields(self._endpoint, model_options(options))
        budget = Budget.from_fields(options)
        check_can_run([self._endpoint], budget)
        self._meter = Meter(budget)
        self._sources, self._tell = Sources(options, [], tell), tell

    def estimate(self) -> RunEstimate:
        found = len(self._sources.documents), bool(self._sources.web)
        prompts = [Prompt(messages=item_of([self._instruction]))]
        return writing_estimate(prompts, self._recipe, self._endpoint, *found)

    def criteria(self) -> list[dict[str, Any]]:
        written = asyncio.run(self._write())
        for note in [*written.notes, f"Used {self._meter.used}."]:
            self._tell(printable(note))
        asked, points = Instructions([self._instruction]), written.points
        return [
            {"criterion": one.text, "origin": one.origin}
            | {"sources": [link._asdict() for link in one.sources], "relevance": one.relevance}
            | {"specificity": specificity, "implicitness": asked.implicitness(one.text)}
            for one, specificity in zip(
                points, specificities([p.text for p in points]), strict=True
            )
        ]

    async def _write(self) -> WrittenCriteria:
        endpoint, retrievers = self._endpoint, self._sources.retrievers()
        client = Client(endpoint.model, endpoint.settings(True), self._meter, price=endpoint.cost)
        try:
            return await write_criteria(client, self._instruction, self._recipe, retrievers)
        finally:
            await client.close()
