"""Breaks sites of its own under simulated traffic, and checks that nothing is lost or doubled."""
