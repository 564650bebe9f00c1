"""The parts of a study: its items, who holds a place on each, and which comes next."""
