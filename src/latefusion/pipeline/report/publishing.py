"""Copying a suite's tables and figures to the folder that is committed, with their credits and caveats."""

import shutil
from pathlib import Path
from typing import Any

from latefusion.atomic import atomic_path, write_text
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.planning.report_contents import contents_of
from latefusion.pipeline.provenance import describe_run
from latefusion.pipeline.report.page import caveats, checksums
from latefusion.pipeline.report.tables.formats import markdown_text


def publish(files: Any, params: Any) -> None:
    """From the job's inputs and params. Copies of files that the suite no longer has are removed."""
    folder = Path(params.folder)
    copies = {folder.joinpath(*Path(source).parts[-2:]): source for source in files.contents}
    for copy, source in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(copy) as temporary:
            shutil.copyfile(source, temporary)
    for stale in {*folder.glob("tables/*"), *folder.glob("figures/*")} - set(copies):
        stale.unlink()
    write_text(folder / "README.md", _index(params, [Manifest.read(path) for path in files.manifests]))


def _index(params: Any, manifests: list[Manifest]) -> str:
    description = params.description
    contents = contents_of(description["expected"])
    shown = [(file, c.caption) for c in contents for file in c.files if file.endswith((".md", ".png"))]
    links = [f"| [{file}]({file}) | {caption} |" for file, caption in shown]
    lists = {
        "Data": params.sources["credits"],
        "Caveats": caveats(params.sources, manifests),
        "Provenance": [f"{name}: {value}" for name, value in describe_run().items()],
        "Data checksums (SHA-256)": checksums(params.sources, manifests),
    }
    lines = [f"# {markdown_text(description['title'])}", ""]
    lines += [f"The suite `{description['suite']}`, as `snakemake publish` copied it.", ""]
    lines += ["| File | What it shows |", "|:--|:--|", *links]
    for heading, entries in lists.items():
        if entries:
            lines += ["", f"## {heading}", "", *(f"- {markdown_text(entry)}" for entry in entries)]
    return "\n".join(lines) + "\n"
