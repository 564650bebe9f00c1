"""The `without_flags` filter, through which a page shows a message that commands print too.

Such a message names its flags in round brackets: "Name the model (--model NAME)."
"""

import re

from django import template

register = template.Library()
# A quoted argument can hold brackets of its own.
_FLAGS = re.compile(r""" \(--[a-z](?:'[^']*'|"[^"]*"|[^()'"])*\)""")


@register.filter
def without_flags(message: object) -> str:
    return _FLAGS.sub("", str(message))
