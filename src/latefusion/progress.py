"""A line now and then from work that takes long. Quick work stays silent."""

import logging
from collections.abc import Iterable, Iterator, Sized
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

PROGRESS_SECONDS = 10

# Python prints this logger's warnings on standard error, unless the program sends its logs elsewhere.
log = logging.getLogger("latefusion.progress")


def progress(steps: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """Yield `steps`, and log how many are done, with the time left if their number is known."""
    total = len(steps) if isinstance(steps, Sized) else total
    start = shown = monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        now = monotonic()
        if now - shown >= PROGRESS_SECONDS and done != total:
            shown = now
            if total:
                left = (now - start) / done * (total - done)
                log.warning("%s: %d of %d, about %.0f s left", what, done, total, left)
            else:
                log.warning("%s: %d", what, done)
