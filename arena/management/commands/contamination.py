from pathlib import Path
from typing import Any

import django
from django.core.management.base import CommandParser

from arena.evals.contamination import design
from arena.evals.contamination.items import MOST_ITEMS
from arena.management import base

_NOT_FOR_SCORING = ("system_prompt", "temperature", "top_p", "max_tokens", "extra")


class Command(base.Command):
    help = "Test whether a model was trained on a benchmark's file. Run it again to go on."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        django.setup()  # a model's options are an endpoint's fields; this opens no database
        from arena.management.endpoints import add_budget_options, add_model_options

        parser.add_argument("file", type=Path, metavar="FILE", help="as it was published")
        parser.add_argument(
            "--model",
            required=True,
            metavar="M",
            help="NAME@URL, a local model as hf:NAME or a folder, or one connected to the arena",
        )
        parser.add_argument("--control", metavar="M", help="a model that cannot have seen the file")
        parser.add_argument("--format", choices=("table", "csv", "json"), default="table")
        parser.add_argument("--again", action="store_true", help="take nothing from earlier runs")
        add_budget_options(parser)

        group = parser.add_argument_group("the tests")
        whole, each = design.PERMUTATIONS, design.SHARD_SHUFFLES
        for flag, default, words in (
            ("--shards", None, "default: one for five items, from 10 to 50"),
            ("--permutations", None, f"shuffles; default: {whole} of the set, {each} of a shard"),
            ("--shard-shuffles", None, "in place of that, for each shard"),
            ("--seed", 0, "of the shuffles"),
            ("--context", design.CONTEXT, "tokens in a window; default: %(default)s"),
            ("--max-items", MOST_ITEMS, "test only the first; default: %(default)s"),
        ):
            group.add_argument(flag, type=int, default=default, metavar="N", help=words)
        group.add_argument("--sharded-only", action="store_true", help="no permutation test")
        group.add_argument("--no-header", action="store_true", help="a CSV's first row is an item")
        group.add_argument("--encoding", default="", metavar="NAME", help="such as cp1251 or gbk")

        group = parser.add_argument_group("to show the result beside the model's score")
        group.add_argument("--arena", metavar="SLUG")
        group.add_argument("--benchmark", metavar="NAME", help="default: those with these items")
        group.add_argument("--name", default="", help="the model's name there, if that differs")
        add_model_options(parser, "for this run, in place of the model's own", _NOT_FOR_SCORING)

    def handle(self, **options: Any) -> None:
        from arena.management.contamination import Errand

        Errand(options, self.tell).run(self.output)
