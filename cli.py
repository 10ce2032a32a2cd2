"""Launcher for a checkout: `python cli.py classify ...` does what `hybrid classify ...` does."""

from hybrid.commands import main

if __name__ == "__main__":
    main()
