"""The table of methods that `compare` and `inspect --truth` show, on the terminal or on a page."""

import math
from dataclasses import dataclass

from latefusion.cli.scoring import Outcome
from latefusion.cli.terminal import Terminal
from latefusion.evaluation.metrics import Metric


@dataclass(frozen=True)
class Figure:
    value: float
    low: float
    high: float
    p_value: float | None = None  # against the first row


@dataclass(frozen=True)
class Standings:
    metrics: list[Metric]
    rows: list[tuple[Outcome, dict[str, Figure]]]  # with each metric's figure, by name
    skipped: dict[str, str]
    explanations: list[str]
    grouped_by: str = ""  # the heading of the groups that the folds hold
    ranked: bool = True  # then the rows have tests against the first
    timed: bool = False

    def cells(self) -> tuple[list[str], list[list[str]]]:
        """The headings, and the rows as text."""
        headings = ["Method"]
        for metric in self.metrics:
            headings += [metric.heading, "95% interval"]
        lines = []
        for outcome, figures in self.rows:
            line = [outcome.name + " *" * outcome.cross_validated]
            for metric in self.metrics:
                figure, style = figures[metric.name], f".{metric.digits}f"
                line += [f"{figure.value:{style}}", _interval_text(figure, style)]
            if self.ranked:
                line.insert(3, _p_text(figures[self.metrics[0].name].p_value))
            if self.timed:
                line.append("" if outcome.seconds is None else f"{outcome.seconds:.3f}")
            lines.append(line)
        if self.ranked:
            headings.insert(3, "p against best")
        return headings + ["Seconds"] * self.timed, lines

    def notes(self) -> list[str]:
        notes = [*self.explanations]
        if any(outcome.cross_validated for outcome, _ in self.rows):
            whole = f", with each {self.grouped_by} in one fold" if self.grouped_by else ""
            notes.append(f"* learns from true labels, and is cross-validated{whole}.")
        for reason in dict.fromkeys(self.skipped.values()):
            names = [name for name in self.skipped if self.skipped[name] == reason]
            notes.append(f"Skipped {', '.join(names)}: {reason}.")
        return notes

    def show(self, terminal: Terminal) -> None:
        terminal.table(*self.cells())
        for note in self.notes():
            terminal.text(note)


def _interval_text(figure: Figure, style: str) -> str:
    return "unknown" if math.isnan(figure.low) else f"{figure.low:{style}} to {figure.high:{style}}"


def _p_text(p_value: float | None) -> str:
    return "best" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
