"""The renderer: from a suite's measurements, whole or partial, to the files of one table or figure."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from latefusion.atomic import write_text
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.planning.outline import Outline
from latefusion.pipeline.planning.report_contents import Exhibit, find_exhibit
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.tables.formats import FORMATS
from latefusion.pipeline.report.tables.table import NOT_RUN, Table


def load_results(
    outline: Outline, paths: Iterable[str], instead: Mapping[str, Measurement | str] | None = None
) -> Results:
    """Read measurements/EXPERIMENT/KEY.json. `instead` maps a path to a partial one, or to a cause."""
    results = Results(outline, {}, {})
    for path in paths:
        experiment, key = Path(path).parent.name, Path(path).stem
        found = (instead or {}).get(path) or Measurement.read(path)
        if isinstance(found, str):
            results.not_run.setdefault(experiment, {})[key] = found
        else:
            results.measurements.setdefault(experiment, {})[key] = found
    return results


def render(
    files: Any, params: Any, outputs: Iterable[str], instead: Mapping[str, Measurement | str] | None = None
) -> None:
    """Write one exhibit, from its job's inputs, params and outputs."""
    exhibit = find_exhibit(params.exhibit["kind"], params.exhibit["name"])
    results = load_results(params.outline, files.measurements, instead)
    paths = [Path(output) for output in outputs]
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    if exhibit.kind == "tables":
        table = build_table(exhibit, results)
        for path in paths:
            write_text(path, FORMATS[path.suffix](table, exhibit.caption))
    else:
        # By name, so that a table neither waits for matplotlib nor reruns when a colour changes.
        import_module("latefusion.pipeline.report.figures.rendering").write_figure(exhibit, results, paths)


def build_table(exhibit: Exhibit, results: Results) -> Table:
    gaps = results.gaps(exhibit.experiment)
    if exhibit.shows_gaps or exhibit.experiment in results.measurements:
        table: Table = exhibit.draw(results)
    else:
        data = pd.DataFrame({"name": list(gaps), "status": NOT_RUN, "cause": list(gaps.values())})
        table = Table(data, data[["name", "status"]].rename(columns=str.capitalize))
    notes = list(table.notes)
    for measurement in results.measurements.get(exhibit.experiment or "", {}).values():
        notes += measurement.notes
    partial = results.partial_gaps(exhibit.experiment) if exhibit.experiment else []
    notes += [f"{name} was not run: {cause}" for name, cause in [*gaps.items(), *partial]]
    data = table.data
    if narrowed := results.outline["narrowed"]:
        notes.insert(0, f"This run was narrowed to {', '.join(narrowed)}, and is not the whole suite.")
        data = data.assign(narrowed_to=" ".join(narrowed))
    return replace(table, data=data, notes=list(dict.fromkeys(notes)))
