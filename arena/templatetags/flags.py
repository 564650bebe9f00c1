"""The `without_flags` filter, for a message that commands print too."""

from django import template

from arena.text.flags import without_flags

register = template.Library()
register.filter(without_flags)
