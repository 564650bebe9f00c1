import json
from dataclasses import asdict, fields
from typing import Any

from django.core.management.base import CommandParser

from arena.errors import UserError
from arena.formats.plans import plan_in_words
from arena.management import base
from ratings import InvalidVotes
from ratings.planning import Noise, plan


class Command(base.Command):
    help = "Say how many prompts, voters and votes a study needs to detect a gap."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        about = "in rating points; 70 is a 60%% win rate"
        parser.add_argument("--gap", type=float, required=True, help=about)
        parser.add_argument("--models", type=int, default=2)
        parser.add_argument("--overlap", type=int, default=1, help="voters on each pair of answers")
        parser.add_argument("--prompts", type=int, help="the most that you have")
        parser.add_argument("--voters", type=int, help="the most that you can get")
        parser.add_argument("--quota", type=int, help="the most votes that one voter will cast")
        parser.add_argument("--power", type=float, default=0.8, help="default: %(default)s")
        parser.add_argument("--format", choices=("table", "json"), default="table")
        group = parser.add_argument_group("how noisy votes are; the effects are in logits")
        for one in fields(Noise):
            name = f"--{one.name.replace('_', '-')}"
            group.add_argument(name, type=float, default=one.default, help="default: %(default)s")

    def handle(self, *, gap: float, models: int, format: str, **options: Any) -> None:
        asked = {name: options[name] for name in ("overlap", "prompts", "voters", "quota", "power")}
        try:
            noise = Noise(**{one.name: options[one.name] for one in fields(Noise)})
            found = plan(gap, models, noise=noise, **asked)
            unlimited = plan(
                gap, models, noise=noise, overlap=asked["overlap"], power=asked["power"]
            )
        except InvalidVotes as error:
            raise UserError(str(error)) from None
        lines = [json.dumps(asdict(found), indent=2)] if format == "json" else None
        print(*lines or plan_in_words(found, unlimited, gap), sep="\n", file=self.output)
