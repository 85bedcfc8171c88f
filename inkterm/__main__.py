"""The entry point for `python -m inkterm`."""

from inkterm.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
