"""What `serve` and `worker` share."""

from django.core.management.base import CommandParser


def add_new_key(parser: CommandParser) -> None:
    parser.add_argument(
        "--new-secret-key",
        action="store_true",
        help="make this process's key the site's; everyone signs in again, and providers' keys "
        "must be entered again",
    )
