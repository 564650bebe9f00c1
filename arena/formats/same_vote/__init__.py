"""The one rule for whether two votes are the same, which `load` and `rate` share."""
