"""A bound on the work of showing a conversation. Past it, texts are shown as they were written."""

from arena.text.budget import MAX_STEPS
from arena.text.markdown import as_written, rendering_of

# Enough for any two texts. A battle has three such shares: one for what both sides were given, and
# one for each side, so that a long answer cannot make its rival look worse.
SHARE = 2 * MAX_STEPS
_STEPS_A_TEXT = 200


class DisplayBudget:
    def __init__(self) -> None:
        self._steps_left = SHARE

    @property
    def is_spent(self) -> bool:
        return self._steps_left <= 0

    def try_spend(self, steps: int) -> bool:
        if steps > self._steps_left:
            return False
        self._steps_left -= steps
        return True

    def markdown(self, text: str) -> str:
        """Render a text. A cached one costs as much, so that every voter sees the same."""
        if self.is_spent:
            return as_written(text)
        rendering = rendering_of(text)
        self._steps_left -= rendering.steps + _STEPS_A_TEXT
        return rendering.html
