"""The parts of a `generate` job."""
