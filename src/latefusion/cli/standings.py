"""The table of methods that `compare` and `inspect --truth` show, on the terminal or on a page."""

from dataclasses import dataclass

from latefusion.cli.scoring import FOLDS, Outcome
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
    explanation: str
    ranked: bool = True  # then the rows have tests against the first, and times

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
                line += [f"{figure.value:{style}}", f"{figure.low:{style}} to {figure.high:{style}}"]
            if self.ranked:
                line.insert(3, _p_text(figures[self.metrics[0].name].p_value))
                line.append("" if outcome.seconds is None else f"{outcome.seconds:.3f}")
            lines.append(line)
        if self.ranked:
            headings = [*headings[:3], "p against best", *headings[3:], "Seconds"]
        return headings, lines

    def notes(self) -> list[str]:
        notes = [self.explanation]
        if any(outcome.cross_validated for outcome, _ in self.rows):
            timed = ", and timed over all" if self.ranked else ""
            notes.append(f"* learns from true labels; cross-validated in {FOLDS} folds{timed}.")
        for reason in dict.fromkeys(self.skipped.values()):
            names = [name for name in self.skipped if self.skipped[name] == reason]
            notes.append(f"Skipped {', '.join(names)}: {reason}.")
        return notes

    def show(self, terminal: Terminal) -> None:
        terminal.table(*self.cells())
        terminal.text()
        for note in self.notes():
            terminal.text(note)


def _p_text(p_value: float | None) -> str:
    return "best" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
