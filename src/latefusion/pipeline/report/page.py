"""A suite's report: one HTML page that needs no other file."""

import base64
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import yaml
from PIL import Image

from latefusion.atomic import write_text
from latefusion.pipeline.datasets import download
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement, dataset_notes
from latefusion.pipeline.planning.outline import Background
from latefusion.pipeline.planning.report_contents import EXPERIMENTS, exhibits_of
from latefusion.pipeline.provenance import describe_run
from latefusion.pipeline.report.rendering import build_table, load_results
from latefusion.pipeline.report.results import Results

SCREEN_SCALE = 0.6  # of a figure's pixels, so that its lettering matches the page's
RECONSTRUCTIONS = (
    "FWOT, GRLF and the Joint Bayesian classifier are reconstructions, made without their authors' code.",
    "Every hyper-parameter is fixed, or chosen on training data. HCMF's authors chose some on test data.",
    "No method of the library overturns a unanimous vote, which the papers do not require.",
)


def write_report(
    files: Any, params: Any, output: str, instead: Mapping[str, Measurement | str] | None = None
) -> None:
    """From the job's inputs and params. `instead` is as in `load_results`, for any file that was not made."""
    results = load_results(params.outline, files.measurements, instead)
    manifests = [Manifest.read(path) for path in files.manifests if path not in (instead or {})]
    sections: dict[str | None, list[dict[str, Any]]] = {}
    for exhibit in exhibits_of(params.outline["expected"]):
        shown: dict[str, Any] = {"name": exhibit.name, "caption": exhibit.caption}
        picture = Path(output).parent / exhibit.kind / f"{exhibit.name}.png"
        if exhibit.kind == "tables":
            shown["table"] = build_table(exhibit, results)
        elif picture.exists():
            shown["png"] = base64.b64encode(picture.read_bytes()).decode()
            with Image.open(picture) as image:
                shown["width"] = round(image.width * SCREEN_SCALE)
        sections.setdefault(exhibit.experiment, []).append(shown)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    page = environment.from_string(Path(files.template).read_text(encoding="utf-8")).render(
        outline=params.outline,
        claims=sections.pop(None)[0],
        sections=[(name, EXPERIMENTS[name], sections[name]) for name in EXPERIMENTS if name in sections],
        not_run=_not_run(results),
        caveats=caveats(params.background, manifests),
        provenance=describe_run(),
        credits=params.background["credits"],
        checksums=checksums(params.background, manifests),
        config=yaml.safe_dump(params.settings, sort_keys=False, default_flow_style=None, allow_unicode=True),
    )
    write_text(output, page)


def caveats(background: Background, manifests: Iterable[Manifest]) -> list[str]:
    return [
        *(note for manifest in manifests for note in dataset_notes(manifest)),
        *background["substitutions"],
        *RECONSTRUCTIONS,
    ]


def checksums(background: Background, manifests: Iterable[Manifest]) -> list[str]:
    found = [f"{name}: {digest}" for manifest in manifests for name, digest in manifest.checksums.items()]
    files = [path for path in map(Path, background["loose_files"]) if path.is_file()]
    return found + [f"{path.name}: {download.digest(path)}" for path in files]


def _not_run(results: Results) -> list[str]:
    whole = [gap for experiment in results.not_run for gap in results.gaps(experiment).items()]
    return list(dict.fromkeys(f"{name}: {cause}" for name, cause in [*whole, *results.partial_gaps()]))
