"""Another name for `layouts.left_right`."""

from arena.formats.layouts.left_right import as_plain, read_vote

__all__ = ["as_plain", "read_vote"]
