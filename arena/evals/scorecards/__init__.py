"""From single scores to what a benchmark shows: tables, baselines and paired tests."""
