"""Copying a suite's report, tables and figures to the folder that is committed, with an index."""

import shutil
from pathlib import Path
from typing import Any

from latefusion.atomic import atomic_path, write_text
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.planning.report_contents import contents_of
from latefusion.pipeline.report import headline
from latefusion.pipeline.report.page import caveats, checksums, provenance
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.tables.formats import markdown_text


def publish(files: Any, params: Any) -> None:
    """From the job's inputs and params. Copies of files that the suite no longer has are removed."""
    folder, page = Path(params.folder), Path(files.page)
    copies = {folder / Path(source).relative_to(page.parent): source for source in [*files.contents, page]}
    for copy, source in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(copy) as temporary:
            shutil.copyfile(source, temporary)
    for stale in {*folder.glob("tables/*"), *folder.glob("figures/*")} - set(copies):
        stale.unlink()
    write_text(folder / "README.md", _index(files, params))


def _index(files: Any, params: Any) -> str:
    results = Results.read(params.description, files.measurements)
    manifests = [Manifest.read(path) for path in files.manifests]
    suite = results.description
    lines = [f"# {markdown_text(suite['title'])}", ""]
    lines += [markdown_text(" ".join([*headline.sentences(results), suite["notice"]])), ""]
    lines += [
        f"This is the suite `{suite['suite']}`, as `snakemake publish` copied it. [report.html](report.html) "
        "has all of it on one page. Each table also comes as CSV and LaTeX, and each figure as PDF.",
        "",
        "| File | What it shows |",
        "|:--|:--|",
    ]
    for content in contents_of(suite["expected"]):
        lines += [
            f"| [{file}]({file}) | {content.caption} |"
            for file in content.files
            if file.endswith((".md", ".png"))
        ]
    lists = {
        "Data": params.sources["credits"],
        "Caveats": caveats(results, params.sources, manifests),
        "Provenance": [f"{name}: {value}" for name, value in provenance(files.manifests).items()],
        "Data checksums (SHA-256)": checksums(params.sources, manifests),
    }
    for heading, entries in lists.items():
        if entries:
            lines += ["", f"## {heading}", "", *(f"- {markdown_text(entry)}" for entry in entries)]
    return "\n".join(lines) + "\n"
