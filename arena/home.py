"""The data folder: the embedded database, the secret key and waiting uploads."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from arena.errors import UserError


def home_path() -> Path:
    chosen = os.environ.get("ARENA_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("pairena", False)


def uploads_path() -> Path:
    return home_path() / "uploads"


def ensure_home() -> Path:
    home = home_path()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot make the data folder {home}: {error.strerror}. Set ARENA_HOME to another."
        ) from None
    if not os.access(home, os.W_OK):
        raise UserError(f"Cannot write to the data folder {home}. Set ARENA_HOME to another.")
    return home


def setup_lock() -> FileLock:
    """Keeps two commands that start together from both setting the folder up."""
    return FileLock(ensure_home() / "setup.lock", is_singleton=True)


def secret_key() -> str:
    if key := os.environ.get("ARENA_SECRET_KEY"):
        return key
    path = home_path() / "secret_key"
    with setup_lock():
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
