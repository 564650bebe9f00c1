class InvalidVotes(ValueError):
    """The votes or settings cannot be rated; the message names the position and the value."""


class NotConverged(ArithmeticError):
    """Newton's method did not reach the maximum of the likelihood."""
