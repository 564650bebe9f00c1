"""Graders that need no model: the interface, the built-in ones, and plug-ins."""
