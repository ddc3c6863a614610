"""The renderer: from a suite's measurements, whole or partial, to the files of its tables and figures."""

from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pandas as pd

from latefusion.atomic import write_text
from latefusion.pipeline.planning.report_contents import TableOrFigure, find_content
from latefusion.pipeline.planning.suite_description import SuiteDescription
from latefusion.pipeline.report.results.measured import Results, Substitutes
from latefusion.pipeline.report.results.wording import NOT_RUN
from latefusion.pipeline.report.tables.by_dataset import mark_notes
from latefusion.pipeline.report.tables.formats import FORMATS
from latefusion.pipeline.report.tables.table import Part, Table

NOTHING = "No method of this suite belongs in this table."


def render(
    description: SuiteDescription,
    measurements: Iterable[str],
    outputs: Iterable[str | Path],
    substitutes: Substitutes | None = None,
) -> None:
    """Write any of a suite's tables and figures. Each output is a path such as tables/accuracy.csv."""
    results = Results.read(description, measurements, substitutes)
    wanted: dict[TableOrFigure, list[Path]] = {}
    for path in map(Path, outputs):
        wanted.setdefault(find_content(path.parent.name, path.stem), []).append(path)
        path.parent.mkdir(parents=True, exist_ok=True)
    for content, paths in wanted.items():
        if content.kind == "tables":
            table = build_table(content, results)
            for path in paths:
                write_text(path, FORMATS[path.suffix](table))
        else:
            # By name, so that a table neither waits for matplotlib nor reruns when a colour changes.
            import_module("latefusion.pipeline.report.figures.saving").write_figure(content, results, paths)


def build_table(content: TableOrFigure, results: Results) -> Table:
    """The table with its caption and labels, and with what a reader must know if it is copied alone."""
    if content.shows_gaps or results.measured(content.experiment):
        table: Table = content.draw(results)
    else:
        gaps = results.gaps(content.experiment)
        data = pd.DataFrame({"name": list(gaps), "status": NOT_RUN, "cause": list(gaps.values())})
        table = Table(data, [Part(data[["name", "status"]].rename(columns=str.capitalize))])
    suite, data = results.description, table.data
    missing = results.missing(content.experiment) if content.experiment else results.missing()
    warnings = [suite["notice"]] if suite["notice"] else []
    if suite["narrowed"]:
        warnings.append(
            f"This run was narrowed to {', '.join(suite['narrowed'])}, and is not the whole suite."
        )
        data = data.assign(narrowed_to=" ".join(suite["narrowed"]))
    if missing:
        warnings.append(f"Not run: {'; '.join(dict(missing))}.")
    parts = [
        replace(
            part,
            caption=part.caption or content.caption,
            notes=[*part.notes, *mark_notes(part), *(warnings if index == 0 else ())],
            label=f"{suite['suite']}-{content.name}-{part.label}",
        )
        for index, part in enumerate(table.parts or [Part(pd.DataFrame(columns=["Method"]), notes=[NOTHING])])
    ]
    return Table(data, parts, [f"{name} was not run: {cause}" for name, cause in missing])
