"""Keeping a method within a time limit."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from latefusion.errors import InputError

FIRST_TRIAL = 250
GROWTH = 4


class TooSlow(BaseException):
    """Not an `Exception`, so that no library mistakes it for a failure of its own."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `TooSlow` in the block once its time is up, where the system has alarms."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        raise TooSlow(f"stopped after {seconds:g} s")

    previous = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def check_pace(trial: Callable[[int], object], n_items: int, seconds: float) -> None:
    """Time `trial` on growing numbers of items, and raise `TooSlow` as soon as all of them look too many."""
    size, last_size, last_time = FIRST_TRIAL, 0, 0.0
    while size * 2 * GROWTH <= n_items:
        start = time.process_time(), time.perf_counter()
        with suppress(InputError):  # too few items can be refused where all would not be
            trial(size)
        taken = min(time.process_time() - start[0], time.perf_counter() - start[1])
        expected = taken + (taken - last_time) / (size - last_size) * (n_items - size)
        if last_size and taken > seconds / 30 and expected > 1.5 * seconds:
            raise TooSlow(f"would take about {expected:,.0f} s, judging by {size:,} items")
        if taken * n_items / size < seconds:
            return
        size, last_size, last_time = size * GROWTH, size, taken
