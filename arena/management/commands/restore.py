from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from arena.actions.backups import restore
from arena.actions.loading.report import counted
from arena.formats.tables import naming_errors
from arena.management import base


class Command(base.Command):
    help = (
        "It changes everything or nothing, and refuses a site that is in use unless you give "
        "--replace."
    )
    usages = ("FILE",)
    examples = ("pairena-2026-01-31-040000.zip",)
    page = "admins.md"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", type=Path, metavar="FILE", help="an archive that `backup` wrote"
        )
        parser.add_argument(
            "--replace", action="store_true", help="erase the arenas and accounts that are here"
        )

    def handle(self, *, file: Path, replace: bool, **_: Any) -> None:
        with naming_errors(file.name):
            archive = file.open("rb")
        with archive, base.progress_bar() as watcher:
            counts = restore(archive, file.name, replace, watcher)
        restored = ", ".join(counted(count, name) for name, count in counts.items())
        print(f"Restored {restored}.", file=self.output)
