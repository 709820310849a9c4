"""`python -m surgeme` is the `surgeme` command."""

from surgeme.cli import main

if __name__ == "__main__":
    main()
