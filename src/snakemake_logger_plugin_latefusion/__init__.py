"""`snakemake --logger latefusion`: hands Snakemake's events to the workflow's console.

It imports nothing of latefusion, because a Snakefile chooses later which copy of that to run.
"""

import logging
import sys
import threading
from contextlib import suppress
from typing import ClassVar, Protocol

from snakemake_interface_logger_plugins.base import LogHandlerBase


class Listener(Protocol):
    def passes(self, record: logging.LogRecord) -> bool:
        """Take note of a record, and say whether it is printed in Snakemake's own words."""

    def close(self) -> None:
        """Called once, after the last record."""


class LogHandler(LogHandlerBase):
    active: ClassVar["LogHandler | None"] = None
    listener: Listener | None = None

    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        LogHandler.active = self

    def filter(self, record: logging.LogRecord) -> bool:
        """The listener comes first, so that it hears of failures under --quiet too."""
        return (self.listener is None or self.listener.passes(record)) and bool(super().filter(record))

    def emit(self, record: logging.LogRecord) -> None:
        if (text := self.format(record)) not in (None, "", "None"):
            gap = "\n" if getattr(record, "event", None) == "job_info" else ""
            with suppress(BrokenPipeError):
                print(gap + text, file=sys.stdout if self.common_settings.stdout else sys.stderr, flush=True)

    def close(self) -> None:
        # The profile's rate limit leaves timers of a minute, and Python would wait for them.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()
        listener, self.listener, LogHandler.active = self.listener, None, None
        if listener:
            listener.close()
        super().close()
