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
from latefusion.pipeline.report.tables.formats import FORMATS
from latefusion.pipeline.report.tables.table import Table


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
                write_text(path, FORMATS[path.suffix](table, content.caption))
        else:
            # By name, so that a table neither waits for matplotlib nor reruns when a colour changes.
            import_module("latefusion.pipeline.report.figures.saving").write_figure(content, results, paths)


def build_table(content: TableOrFigure, results: Results) -> Table:
    gaps = results.gaps(content.experiment)
    if content.shows_gaps or content.experiment in results.measurements:
        table: Table = content.draw(results)
    else:
        data = pd.DataFrame({"name": list(gaps), "status": NOT_RUN, "cause": list(gaps.values())})
        table = Table(data, data[["name", "status"]].rename(columns=str.capitalize))
    notes = list(table.notes)
    for measurement in results.measurements.get(content.experiment or "", {}).values():
        notes += measurement.notes
    if content.experiment:
        notes += [f"{name} was not run: {cause}" for name, cause in results.missing(content.experiment)]
    data = table.data
    if narrowed := results.description["narrowed"]:
        notes.insert(0, f"This run was narrowed to {', '.join(narrowed)}, and is not the whole suite.")
        data = data.assign(narrowed_to=" ".join(narrowed))
    return replace(table, data=data, notes=list(dict.fromkeys(notes)))
