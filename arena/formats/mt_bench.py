"""Another name for `layouts.mt_bench`."""

from arena.formats.layouts.mt_bench import read_answers, read_question

__all__ = ["read_answers", "read_question"]
