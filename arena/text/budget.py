"""A bound on the work of rendering one text.

Work is counted rather than timed, so that a text looks the same on every machine and under any
load. A step is about a microsecond; `benchmarks.rendering` measures what the bound comes to.
"""

# Real answers, strung together up to the greatest length that is rendered, take about this many.
MAX_STEPS = 160_000


class TooCostlyToRender(Exception):
    """The text takes too much work to render."""


class RenderingBudget:
    def __init__(self) -> None:
        self._steps_left = MAX_STEPS

    @property
    def steps_spent(self) -> int:
        return MAX_STEPS - self._steps_left

    def spend(self, steps: int) -> None:
        """Count work that the rendering cannot do without."""
        if not self.try_spend(steps):
            raise TooCostlyToRender

    def try_spend(self, steps: int) -> bool:
        """Count work that the rendering can do without, if there is room for it."""
        if steps > self._steps_left:
            return False
        self._steps_left -= steps
        return True
