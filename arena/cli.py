"""The `pairena` command."""

import gc
import os
import sys
from importlib.metadata import PackageNotFoundError, version

from arena.errors import UserError

# In the order of the help page.
COMMANDS = (
    *("serve", "load", "undo", "connect", "generate", "board", "rate", "grade", "compare"),
    *("judge", "rubric", "report_card", "eval", "contamination"),
    *("plan", "voters", "publish", "verify", "export", "backup", "restore", "simulate"),
    *("reset_password", "worker", "stack"),
)
# Django's own commands that work on the tables, which may not exist yet.
NEED_TABLES = (
    "changepassword",
    "clearsessions",
    "createsuperuser",
    "dumpdata",
    "loaddata",
    "shell",
)
# These start sooner, as they need neither the tables nor the pages.
WITHOUT_SITE = ("rate", "grade", "compare", "plan", "verify", "eval", "contamination")
INTERRUPTED = 130


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "arena.site.settings"
    # The matrices are small, and more threads only take the processor from voters.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # By default, a large load spends much of its time searching its batches for garbage.
    gc.set_threshold(100_000)
    try:
        _run(sys.argv[1:])
        sys.stdout.flush()
    except UserError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # as with `pairena export … | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)


def _run(arguments: list[str]) -> None:
    if arguments in (["--version"], ["version"]):
        print(_version())
        return

    import django
    from django.core.management import execute_from_command_line, load_command_class

    if arguments and arguments[0] in WITHOUT_SITE:
        load_command_class("arena", arguments[0]).run_from_argv(["pairena", *arguments])
        return
    django.setup()
    from arena.home import ensure_home
    from arena.site.database import prepare_database

    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(_help())
        return
    command = arguments[0].replace("-", "_")
    if command in NEED_TABLES:
        prepare_database()
    elif command not in (*COMMANDS, "help"):
        ensure_home()
    execute_from_command_line(["pairena", command, *arguments[1:]])


def _help() -> str:
    from django.core.management import load_command_class

    lines = [f"  {name:<16}{load_command_class('arena', name).help}" for name in COMMANDS]
    return "\n".join(
        [
            "usage: pairena COMMAND [options]\n",
            *lines,
            "\n`pairena COMMAND --help` gives a command's options. Django's own commands work too.",
        ]
    )


def _version() -> str:
    try:
        return version("pairena")
    except PackageNotFoundError:
        return "not installed"
