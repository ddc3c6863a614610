"""A suite's report: one HTML page that needs no other file, and its opening as plain text."""

import base64
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from PIL import Image

from latefusion.atomic import write_text
from latefusion.pages.rendering import render_page
from latefusion.pipeline.datasets import download
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import DOES_NOT_APPLY, dataset_notes
from latefusion.pipeline.planning.report_contents import EXPERIMENTS, TableOrFigure, contents_of
from latefusion.pipeline.planning.suite_description import SourceNotes
from latefusion.pipeline.provenance import made_with
from latefusion.pipeline.report import headline
from latefusion.pipeline.report.claims.findings import RULES, findings
from latefusion.pipeline.report.claims.verdicts import DECIDED, NOT_TESTABLE
from latefusion.pipeline.report.rendering import build_table
from latefusion.pipeline.report.results.measured import Results, Substitutes
from latefusion.pipeline.report.results.wording import joined
from latefusion.pipeline.report.tables.table import Part

SCREEN_SCALE = 0.62  # of a figure's pixels, so that its lettering matches the page's
PROCEDURE = (
    "Every hyper-parameter is fixed, or chosen on training items.",
    "No method of the library overturns a unanimous vote, which the papers do not require.",
)
ABBREVIATIONS = {
    "hcmf": "HCMF is hard-rank constrained matrix factorisation, with AVE, VOTE and GATE to get labels",
    "asf": "ASF is average score fusion",
    "mkl": "MKL is multiple kernel learning",
    "rcec": "RCEC is robust convex ensemble clustering",
    "fwot": "FWOT is feature weighting via optimal thresholding",
    "rlf": "RLF is robust late fusion",
    "grlf": "GRLF is robust late fusion with neighbour graphs",
    "bwa": "BWA is the Bayesian weighted average",
    "ebcc": "EBCC is enhanced Bayesian classifier combination",
}
RECONSTRUCTED = {"fwot": "FWOT", "grlf": "GRLF", "joint_bayesian": "Joint Bayesian"}

Shown = Part | dict[str, Any]  # a table, or a figure's caption, png and width


def write_report(files: Any, params: Any, output: str, substitutes: Substitutes | None = None) -> None:
    """From the job's inputs and params. Writes summary.txt beside the page."""
    results = Results.read(params.description, files.measurements, substitutes)
    manifest_paths = [path for path in files.manifests if path not in (substitutes or {})]
    manifests = [Manifest.read(path) for path in manifest_paths]
    opening, sections = _arrange(results, Path(output).parent)
    judged = findings(results)
    page = render_page(
        files.template,
        suite=params.description,
        sentences=headline.sentences(results),
        opening=opening,
        abbreviations=[text for name, text in ABBREVIATIONS.items() if name in _used(results)],
        decided=[(claim, finding) for claim, finding in judged if finding.verdict in DECIDED],
        untestable=[(claim, finding) for claim, finding in judged if finding.verdict == NOT_TESTABLE],
        rules=RULES,
        evidence=sections.pop(None, []),
        sections=[(name, EXPERIMENTS[name], sections[name]) for name in EXPERIMENTS if sections.get(name)],
        not_run=[f"{name}: {cause}" for name, cause in results.missing()],
        not_applying=_not_applying(results),
        caveats=caveats(results, params.sources, manifests),
        provenance=provenance(manifest_paths),
        credits=params.sources["credits"],
        checksums=checksums(params.sources, manifests),
        config=yaml.safe_dump(params.settings, sort_keys=False, default_flow_style=None, allow_unicode=True),
    )
    table = next((shown for shown in opening if isinstance(shown, Part)), None)
    write_text(Path(output).with_name("summary.txt"), headline.summary_text(results, table))
    write_text(output, page)


def caveats(results: Results, sources: SourceNotes, manifests: Iterable[Manifest]) -> list[str]:
    """All that a reader must know of the data and the methods, each said once."""
    rebuilt = [title for method, title in RECONSTRUCTED.items() if method in _used(results)]
    notes = [
        *sources["substitutions"],
        *(note for manifest in manifests for note in dataset_notes(manifest)),
        *(note for found in results.measurements.values() for one in found.values() for note in one.notes),
        *([f"Reconstructed without the authors' code: {joined(rebuilt)}."] if rebuilt else []),
        *PROCEDURE,
    ]
    return list(dict.fromkeys(notes))


def provenance(manifest_paths: Iterable[str]) -> dict[str, str]:
    return made_with(manifest_paths)


def checksums(sources: SourceNotes, manifests: Iterable[Manifest]) -> list[str]:
    found = [f"{name}: {digest}" for manifest in manifests for name, digest in manifest.checksums.items()]
    files = [path for path in map(Path, sources["loose_files"]) if path.is_file()]
    return found + [f"{path.name}: {download.digest(path)}" for path in files]


def _arrange(results: Results, folder: Path) -> tuple[list[Shown], dict[str | None, list[Shown]]]:
    """What the report opens with, and the rest by experiment. What has nothing to say is left out."""
    contents = contents_of(results.description["expected"])
    parts = {
        content.name: [part for part in build_table(content, results).parts if len(part.display)]
        for content in contents
        if content.kind == "tables"
    }
    if len(results.description["expected"].get("accuracy", ())) == 1:
        parts["ranks"] = []
    opening: list[Shown] = []
    sections: dict[str | None, list[Shown]] = {}
    first = dict(zip(("tables", "figures"), headline.headline_names(results) or (), strict=False))
    for content in contents:
        shown: list[Shown] = []
        if content.kind == "tables":
            shown += (
                parts[content.name] if content.name != "claims" else []
            )  # the page lists the claims itself
        elif parts.get(content.name, True):
            shown += _picture(content, folder)
        if first.get(content.kind) == content.name and shown:
            opening.append(shown.pop(0))
        sections.setdefault(content.experiment, []).extend(shown)
    return opening, sections


def _used(results: Results) -> set[str]:
    ranked = ("rlf", "grlf") if "ranking" in results.measurements else ()
    return {*results.description["base_methods"].values(), *ranked}


def _picture(content: TableOrFigure, folder: Path) -> list[dict[str, Any]]:
    path = folder / content.files[0]
    if not path.exists():
        return []
    with Image.open(path) as image:
        width = round(image.width * SCREEN_SCALE)
    return [{"caption": content.caption, "png": base64.b64encode(path.read_bytes()).decode(), "width": width}]


def _not_applying(results: Results) -> list[str]:
    by_cause: dict[str, list[Any]] = {}
    for row in results.rows_with_status(DOES_NOT_APPLY):
        by_cause.setdefault(row.cause, []).append(row)
    return [
        f"{joined(dict.fromkeys(results.method_title(row.method) for row in rows))}: {cause}"
        for cause, rows in by_cause.items()
    ]
