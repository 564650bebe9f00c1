"""What models are given and what they do, as messages of typed parts."""
