from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from arena.actions.arenas import create_arena, update_arena
from arena.actions.endpoints import connect_model, describe_trial, try_endpoint
from arena.errors import UserError
from arena.management import base
from arena.management.endpoints import add_model_options, model_options, split_model
from arena.models import Arena
from arena.providers.catalogue import KINDS


class Command(base.Command):
    help = "Connect a model for live battles and `generate`, or change its settings, and test it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME[@URL]", help="its name on the leaderboard")
        parser.add_argument("--arena", required=True, metavar="SLUG", dest="slug")
        parser.add_argument("--public", action="store_true", help="let anyone vote and ask")
        parser.add_argument("--provider", choices=KINDS, help="default: openai, or any like it")
        parser.add_argument("--model", help="the provider's name for it; default: NAME")
        parser.add_argument("--no-test", action="store_true", help="make no call")
        add_model_options(parser, "settings")

    def handle(self, *, name: str, slug: str, public: bool, no_test: bool, **options: Any) -> None:
        name, address = split_model(name)
        given = {"address": address, "provider": options["provider"], "model": options["model"]}
        fields = model_options(options) | {field: one for field, one in given.items() if one}
        with transaction.atomic():
            arena = Arena.objects.filter(slug=slug).first() or create_arena(slug)
            if public:
                update_arena(arena, is_public=True)
            endpoint = connect_model(arena, name, **fields)
        print(f"{endpoint.contestant} is saved in the arena {slug}.", file=self.output, flush=True)
        if not no_test:
            try:
                print(describe_trial(try_endpoint(endpoint, seconds=None)), file=self.output)
            except UserError as error:
                raise UserError(f"Its test failed. {error}") from None
