"""A suite's report: one HTML page that needs no other file."""

import base64
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import yaml
from PIL import Image

from latefusion.atomic import write_text
from latefusion.pipeline.datasets import download
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import dataset_notes
from latefusion.pipeline.planning.report_contents import EXPERIMENTS, contents_of
from latefusion.pipeline.planning.suite_description import SourceNotes
from latefusion.pipeline.provenance import describe_run
from latefusion.pipeline.report.rendering import build_table
from latefusion.pipeline.report.results.measured import Results, Substitutes

SCREEN_SCALE = 0.6  # of a figure's pixels, so that its lettering matches the page's
RECONSTRUCTIONS = (
    "FWOT, GRLF and the Joint Bayesian classifier are reconstructions, made without their authors' code.",
    "Every hyper-parameter is fixed, or chosen on training data. HCMF's authors chose some on test data.",
    "No method of the library overturns a unanimous vote, which the papers do not require.",
)


def write_report(files: Any, params: Any, output: str, substitutes: Substitutes | None = None) -> None:
    """From the job's inputs and params."""
    results = Results.read(params.description, files.measurements, substitutes)
    manifests = [Manifest.read(path) for path in files.manifests if path not in (substitutes or {})]
    sections: dict[str | None, list[dict[str, Any]]] = {}
    for content in contents_of(params.description["expected"]):
        shown: dict[str, Any] = {"name": content.name, "caption": content.caption}
        picture = Path(output).parent / content.kind / f"{content.name}.png"
        if content.kind == "tables":
            shown["table"] = build_table(content, results)
        elif picture.exists():
            shown["png"] = base64.b64encode(picture.read_bytes()).decode()
            with Image.open(picture) as image:
                shown["width"] = round(image.width * SCREEN_SCALE)
        sections.setdefault(content.experiment, []).append(shown)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    page = environment.from_string(Path(files.template).read_text(encoding="utf-8")).render(
        description=params.description,
        claims=sections.pop(None)[0],
        sections=[(name, EXPERIMENTS[name], sections[name]) for name in EXPERIMENTS if name in sections],
        not_run=[f"{name}: {cause}" for name, cause in results.missing()],
        caveats=caveats(params.sources, manifests),
        provenance=describe_run(),
        credits=params.sources["credits"],
        checksums=checksums(params.sources, manifests),
        config=yaml.safe_dump(params.settings, sort_keys=False, default_flow_style=None, allow_unicode=True),
    )
    write_text(output, page)


def caveats(sources: SourceNotes, manifests: Iterable[Manifest]) -> list[str]:
    return [
        *(note for manifest in manifests for note in dataset_notes(manifest)),
        *sources["substitutions"],
        *RECONSTRUCTIONS,
    ]


def checksums(sources: SourceNotes, manifests: Iterable[Manifest]) -> list[str]:
    found = [f"{name}: {digest}" for manifest in manifests for name, digest in manifest.checksums.items()]
    files = [path for path in map(Path, sources["loose_files"]) if path.is_file()]
    return found + [f"{path.name}: {download.digest(path)}" for path in files]
