"""Drawing one figure in the shared style, and saving it."""

from pathlib import Path

import matplotlib

from latefusion.atomic import atomic_path
from latefusion.pipeline.planning.report_contents import TableOrFigure
from latefusion.pipeline.report.figures.style import SETTINGS, notice
from latefusion.pipeline.report.results.measured import Results


def write_figure(content: TableOrFigure, results: Results, paths: list[Path]) -> None:
    with matplotlib.rc_context(SETTINGS):
        if results.measured(content.experiment):
            figure = content.draw(results)
        else:
            gaps = ", ".join(results.gaps(content.experiment))
            figure = notice(f"Not run: {gaps}. The tables give the cause.")
        for path in paths:
            undated = {"CreationDate": None} if path.suffix == ".pdf" else {}  # equal results, equal bytes
            with atomic_path(path) as temporary:
                figure.savefig(temporary, format=path.suffix[1:], metadata=undated)
            figure.set_layout_engine("none")  # laying out takes as long as drawing, and once is enough
