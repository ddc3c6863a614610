"""The command line. `commands` declares it, and loads the work only when a command runs."""

from latefusion.cli.commands import main

__all__ = ["main"]
