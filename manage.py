#!/usr/bin/env python
"""The same as the installed `pairena` command."""

from arena.cli import main

if __name__ == "__main__":
    main()
