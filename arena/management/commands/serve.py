from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.urls import reverse

from arena.actions.accounts import invite_first_admin
from arena.actions.examples import ensure_demo
from arena.home import home_path, secret_key
from arena.management import base
from arena.site import server, workers


class Command(base.Command):
    help = "Run the site, and its workers too unless REDIS_URL is set."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 opens it to your network")
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
        parser.add_argument("--demo", action="store_true", help="add a public arena to try")

    def handle(self, *, host: str, port: int, demo: bool, **_: Any) -> None:
        # First, so that a second copy fails before it ends the first one's set-up link.
        listener = server.listen(host, port)
        secret_key()
        address = server.site_address(host, listener)
        lines = [f"Pairena is running at {address}/"]
        if demo:
            lines.append(
                f"  Vote in the demo:        {address}{reverse('vote', args=[ensure_demo().slug])}"
            )
        if secret := invite_first_admin():
            lines.append(f"  Create the first admin:  {address}{reverse('join', args=[secret])}")
        lines += [f"  Data folder:             {home_path()}", "Press Ctrl-C to stop."]

        def on_start() -> None:
            if not settings.REDIS_URL:
                workers.start_workers()
            workers.start_sweep()
            print(*lines, sep="\n", file=self.output, flush=True)

        server.serve(host, listener, on_start)
        self.tell("Stopped.")
