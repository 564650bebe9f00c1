"""Links, tokens and cookies are stored as digests, so a copy of the database opens nothing."""

import hashlib
import secrets


def new_secret() -> str:
    return secrets.token_hex(20)


def secret_digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
