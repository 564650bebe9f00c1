"""How names are matched, tidied and quoted in messages."""

import re
import unicodedata
from functools import lru_cache

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


@lru_cache(maxsize=4096)
def column_key(header: str) -> str:
    """One spelling for "Model A", "model-a", "modelA" and "model_a"."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", header).casefold()


def tidy_name(text: str) -> str:
    if text.isascii() and text.isprintable() and " " not in text:
        return text
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def name_key(name: str) -> str:
    """Return what names share if they differ only in case or in Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())


def quoted(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}…"
