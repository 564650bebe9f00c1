"""Running an eval: who plays what, what that costs, and what comes of it."""
