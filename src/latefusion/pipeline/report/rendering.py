"""The renderer: from a suite's measurements, whole or partial, to the files of its tables and figures."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from latefusion.atomic import atomic_path, write_text
from latefusion.pipeline.measurements import NOT_RUN
from latefusion.pipeline.report.formats import FORMATS
from latefusion.pipeline.report.results import Description, Results
from latefusion.pipeline.report.tables import Part, Table, mark_notes


def render(
    output: Mapping[str, Mapping[str, Sequence[str]]],
    *,
    measurements: Iterable[str],
    experiment: str,
    suite: Description,
    not_run: Mapping[str, str],
) -> None:
    """`output` has the paths of each of the experiment's "tables" and "figures"."""
    results = Results.read(suite, measurements, not_run).of(experiment)
    for name, paths in output["tables"].items():
        table = build_table(results, name)
        for path in map(Path, paths):
            write_text(path, FORMATS[path.suffix](table))
    for name, paths in output["figures"].items():
        write_figure(results, name, paths)


def build_table(results: Results, name: str) -> Table:
    """The table with its caption and labels, and with what a reader must know if it is copied alone."""
    suite, missing = results.suite, results.missing()
    if results.measured:
        table: Table = results.defined(f"{name}_table")(results)
    else:
        data = pd.DataFrame(missing, columns=["name", "cause"]).assign(status=NOT_RUN)
        table = Table(data, [Part(data[["name", "status"]].rename(columns=str.capitalize))])

    data = table.data
    warnings = [results.settings["notice"]] if results.settings.get("notice") else []
    if suite["narrowed"]:
        warnings.append(
            f"This run was narrowed to {', '.join(suite['narrowed'])}, and is not the whole suite."
        )
        data = data.assign(narrowed_to=" ".join(suite["narrowed"]))
    if missing:
        warnings.append(f"Not run: {'; '.join(dict(missing))}.")
    printed = [part for part in table.parts if len(part.display)]
    first, *others = printed or [Part(pd.DataFrame(columns=["No rows"]), notes=[table.if_empty])]
    parts = [
        replace(
            part,
            caption=part.caption or results.declared["tables"][name],
            notes=[*part.notes, *mark_notes(part), *(warnings if part is first else ())],
            label=f"{suite['name']}-{name}-{'' if part is first else part.label}",
        )
        for part in [first, *others]
    ]
    return Table(data, parts, [f"{what} was not run: {cause}" for what, cause in missing])


def write_figure(results: Results, name: str, paths: Iterable[str]) -> None:
    import matplotlib  # slow, and some experiments have only tables

    from latefusion.pipeline.report.figures import SETTINGS, notice

    with matplotlib.rc_context(SETTINGS):
        if results.measured:
            figure = results.defined(f"{name}_figure")(results)
        else:
            figure = notice(f"Not run: {', '.join(dict(results.missing()))}. The report gives the cause.")
        for path in map(Path, paths):
            undated = {"CreationDate": None} if path.suffix == ".pdf" else {}  # equal results, equal bytes
            with atomic_path(path) as temporary:
                figure.savefig(temporary, format=path.suffix[1:], metadata=undated)
            figure.set_layout_engine("none")  # laying out takes as long as drawing, and once is enough
