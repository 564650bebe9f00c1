import json
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from arena.arenas.access import arena_by_slug
from arena.arenas.models.prompts import Answer
from arena.arenas.models.votes import Source
from arena.formats.plain_cells import answer_cells, item_cells
from arena.management import base, flags
from arena.messages.answers import written_texts
from arena.report_cards import render
from arena.report_cards.cards import make_card
from arena.report_cards.disputes import Dispute, disputes_in
from arena.report_cards.sources import card_source_named, yardstick_named
from arena.text.printable import printable
from arena.text.terminal import print_table
from arena.util.errors import UserError

DISPUTES_PRINTED = 5


def short_card(source: Source) -> str:
    """A fresh card's findings, a line each."""
    return "\n".join(map(printable, render.summary_lines(make_card(source).facts)))


class Command(base.Command):
    help = "It prints their agreement, the judge's biases, and how alike their rankings are."
    usages = ("--arena SLUG --source NAME",)
    examples = (
        "--arena mine --source judge:llama3",
        "--arena mine --source grader:chrf --against judge:llama3",
    )
    page = "report-cards.md"

    def add_arguments(self, parser: CommandParser) -> None:
        flags.add_arena(parser)
        parser.add_argument(
            "--source",
            required=True,
            metavar="NAME",
            help="what to check, as in judge:NAME or grader:NAME",
        )
        parser.add_argument(
            "--against",
            default="",
            metavar="NAME",
            help="the source to check it against; default: people",
        )
        flags.add_format(parser, ("table", "json"))

    def handle(self, *, slug: str, source: str, against: str, format: str, **options: Any) -> None:
        judge = card_source_named(arena_by_slug(slug), source)
        facts = make_card(judge, yardstick_named(judge, against)).facts
        if "problem" in facts:
            raise UserError(facts["problem"])
        if format == "json":
            pairs = [_as_dict(one) for one in disputes_in(judge, facts["disputes"])]
            whole = json.dumps(facts | {"disputes": pairs}, indent=2, allow_nan=False)
            print(whole, file=self.output)
        else:
            self._say(*render.summary_lines(facts), "")
            if facts["verdicts"]["given"]:
                self._print_tables(facts)
                self._print_disputes(judge, facts)
        for note in facts["notes"]:
            self.tell(f"Note: {printable(note)}")

    def _print_tables(self, facts: render.Facts) -> None:
        biases = [name for name in ("position", "length", "own_answers") if facts[name]]
        self._print(render.agreement_table(facts))
        for name in biases:
            self._print(render.bias_table(facts, name))
        self._print(render.record_table(facts))
        if (ranking := render.ranking_table(facts)).rows:
            self._print(ranking)
            self._say("; ".join(f"{name} {one}" for name, one in render.correlations(facts)) + ".")
        self._say("Ranges are 95% intervals from resampling prompts.")

    def _print_disputes(self, judge: Source, facts: render.Facts) -> None:
        if found := disputes_in(judge, facts["disputes"][:DISPUTES_PRINTED]):
            self._say("", f"Pairs in dispute: {facts['disputed']:,}. The most telling:")
        for one in found:
            votes = ", ".join(f"{side.model} {side.votes}" for side in one.sides)
            self._say(
                f"  {one.prompt}",
                f"    It chose {one.winner or 'a tie'}. Votes: {votes}, tie {one.ties}.",
            )

    def _print(self, table: render.CardTable) -> None:
        if table.rows:
            rows = ([label, *map(str, cells)] for label, cells in table.rows)
            print_table(self.output, table.heads, rows)

    def _say(self, *lines: str) -> None:
        self.output.writelines(f"{printable(line)}\n" for line in lines)


def _as_dict(dispute: Dispute) -> dict[str, Any]:
    return {
        "prompt_id": dispute.prompt.external_id,
        "prompt_turns": dispute.prompt.questions,
        "prompt_messages": item_cells(dispute.prompt.messages)["prompt_messages"],
        "winner": dispute.winner,
        "sides": [
            {"model": one.model, "votes": one.votes, "scores": [s.value for s in one.scores]}
            | _answer_fields(one.answer)
            for one in dispute.sides
        ],
        "ties": dispute.ties,
        "reasons": list(map(asdict, dispute.reasons)),
    }


def _answer_fields(answer: Answer | None) -> dict[str, Any]:
    cells = answer_cells("answer", answer.messages, answer.opening) if answer else {}
    exact = {name: cells.get(name) for name in ("answer_messages", "answer_opening")}
    return {"answer_turns": answer and written_texts(answer.messages), **exact}
