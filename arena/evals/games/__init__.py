"""Evals that a model plays, from one question to a long dialogue."""
