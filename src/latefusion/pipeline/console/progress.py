"""How far a run has come, and how long it may still take."""

from collections import Counter, defaultdict
from statistics import fmean


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    """Counts jobs, and estimates the time left from how long each rule's jobs have taken."""

    def __init__(self, counts: dict[str, int], now: float) -> None:
        self.waiting = Counter(counts)
        self.total, self.start = self.waiting.total(), now
        self.running: dict[int, tuple[str, float]] = {}
        self.taken: dict[str, list[float]] = defaultdict(list)

    @property
    def done(self) -> int:
        return sum(map(len, self.taken.values()))

    def started(self, job: int, rule: str, now: float) -> None:
        self.running[job] = rule, now

    def ended(self, job: int, now: float, *, failed: bool = False) -> None:
        if job in self.running:
            rule, start = self.running.pop(job)
            if not failed:
                self.waiting[rule] -= 1
                self.taken[rule].append(now - start)

    def seconds_left(self, now: float) -> float | None:
        finished = [seconds for taken in self.taken.values() for seconds in taken]
        if len(finished) < 5 or not sum(finished):
            return None
        usual = {rule: fmean(self.taken.get(rule) or finished) for rule in self.waiting}
        spent = [(now - start, usual.get(rule, 0)) for rule, start in self.running.values()]
        work = sum(usual[rule] * count for rule, count in self.waiting.items()) - sum(map(min, spent))
        jobs_at_once = (sum(finished) + sum(seconds for seconds, _ in spent)) / (now - self.start)
        return max(work, 0) / jobs_at_once

    def line(self, now: float) -> str:
        left = self.seconds_left(now) if self.done < self.total else None
        estimate = "" if left is None else f", {self._hedged(left, now)}"
        return f"{self.done:,} of {self.total:,} jobs done in {duration(now - self.start)}{estimate}"

    def _hedged(self, left: float, now: float) -> str:
        """Snakemake starts a rule's largest jobs first, so the first few say little about the rest."""
        at_overall_pace = (now - self.start) * (self.total - self.done) / self.done
        if left > 2 * at_overall_pace:
            return f"{duration(at_overall_pace)} to {duration(left)} left"
        untimed = sum(count for rule, count in self.waiting.items() if rule not in self.taken)
        return f"about {duration(left)} left{', maybe more' if 2 * untimed > self.waiting.total() else ''}"
