"""Measurements of Pairena. Run them from the project's root with `python -m benchmarks.NAME`."""
