"""What a command shows: progress, tables, warnings, and one message if it fails."""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import Any, Self

import click

from latefusion.errors import InputError
from latefusion.progress import log

BAD_INPUT = 2
CLOSED_PIPE = 141  # what a shell reports when SIGPIPE ends a program
QUIET_SECONDS = 15  # between progress lines where standard error is a log
MOST_WARNINGS = 20


def printable(text: str) -> str:
    """Users' text with its control characters spelt out, so that it cannot drive the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


class Terminal:
    """Messages are held until the command has succeeded, so that a failure prints its own alone."""

    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet  # then only warnings and errors go to standard error
        self._warnings: list[warnings.WarningMessage] = []

    def __enter__(self) -> Self:
        self._signals = _exit_on_signals()
        log.addFilter(self._show_logged)
        self._catcher = warnings.catch_warnings(record=True)
        self._warnings = self._catcher.__enter__()
        warnings.simplefilter("always", UserWarning)
        self._notes: list[str] = []
        self._bar: Any = None
        self._stage, self._last_line = "", time.monotonic()
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        log.removeFilter(self._show_logged)
        for number in self._signals:
            signal.signal(number, signal.SIG_DFL)
        self.end_progress()
        self._catcher.__exit__(None, None, None)
        if isinstance(error, BrokenPipeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails too
            self._notes.clear()
        if error is None or isinstance(error, BrokenPipeError):
            for line in self._notes + [f"Warning: {message}" for message in self.warnings()]:
                _say(line)
        if isinstance(error, BrokenPipeError):
            sys.exit(CLOSED_PIPE)
        if isinstance(error, InputError | OSError | MemoryError):
            for line in f"Error: {_explain(error)}".split("\n"):  # a refusal lists commands to run instead
                _say(line)
            sys.exit(BAD_INPUT)

    def progress(self, stage: str, share: float | None = None) -> None:
        if self.quiet:
            return
        if sys.stderr.isatty():
            self._show_bar(printable(stage), share)
        elif time.monotonic() - self._last_line > QUIET_SECONDS:
            _say(stage + (f": {share:.0%}" if share else ""))
            self._last_line = time.monotonic()

    def end_progress(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar, self._stage = None, ""

    def note(self, message: str) -> None:
        """A line for standard error, before the warnings."""
        if not self.quiet:
            self._notes.append(message)

    def warnings(self) -> list[str]:
        messages = list(dict.fromkeys(str(warning.message) for warning in self._warnings))
        # The last are kept too: they are about the result, where the first are about each file.
        hidden = len(messages) - MOST_WARNINGS
        if hidden > 1:
            messages[MOST_WARNINGS // 2 : -MOST_WARNINGS // 2] = [f"({hidden:,} more are not shown)"]
        return messages

    def text(self, paragraph: str = "") -> None:
        self._print(printable(paragraph), soft_wrap=not sys.stdout.isatty())

    def table(
        self, headings: Sequence[str], rows: Iterable[Sequence[str]], *, left: Sequence[int] = (0,)
    ) -> None:
        """Columns are aligned right, except those in `left`."""
        from rich import box
        from rich.table import Table

        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for at, heading in enumerate(headings):
            table.add_column(heading, justify="left" if at in left else "right", overflow="fold")
        for row in rows:
            table.add_row(*map(printable, row))
        self._print(table)

    def _print(self, content: Any, **options: Any) -> None:
        from rich.console import Console

        self.end_progress()
        width = None if sys.stdout.isatty() else 1000
        console = Console(markup=False, emoji=False, highlight=False, width=width)
        with console.capture() as captured:
            console.print(content, **options)
        text = "".join(line.rstrip() + "\n" for line in captured.get().splitlines())
        click.echo(text.encode(console.encoding, "backslashreplace").decode(console.encoding), nl=False)

    def _show_logged(self, record: logging.LogRecord) -> bool:
        """A long fit's progress is shown like any other, and goes no further."""
        self.progress(record.getMessage())
        return False

    def _show_bar(self, stage: str, share: float | None) -> None:
        from rich import progress
        from rich.console import Console

        if self._bar is None:
            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.start()
        if stage != self._stage:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(stage, total=None if share is None else 1)
            self._stage = stage
        self._bar.update(self._bar.task_ids[0], completed=share)


def _exit_on_signals() -> list[int]:
    """Turn a request to stop into an exception, so that unfinished files are removed. Returns the signals."""
    if threading.current_thread() is not threading.main_thread():
        return []
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]  # not under nohup
    for number in numbers:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    return numbers


def _say(line: str) -> None:
    click.echo(printable(line), err=True)


def _explain(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Fit on part of the items with --save, and apply it to the rest with --load."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'Cannot read or write'}: {error.strerror}."
    return str(error)
