"""Showing on a page a message that commands print too.

Such a message names its flags in round brackets: "Name the model (--model NAME)."
"""

import re

# A quoted argument can hold brackets of its own.
_FLAGS = re.compile(r""" \(--[a-z](?:'[^']*'|"[^"]*"|[^()'"])*\)""")


def without_flags(message: object) -> str:
    return _FLAGS.sub("", str(message))
