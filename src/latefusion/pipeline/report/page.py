"""A suite's report: one HTML page that needs no other file, and its opening as Markdown and as plain text."""

import base64
import json
import re
import shutil
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import yaml
from PIL import Image

from latefusion.atomic import atomic_path, write_text
from latefusion.pages.rendering import render_page
from latefusion.pipeline.datasets import download
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import DOES_NOT_APPLY, NOT_RUN
from latefusion.pipeline.provenance import made_with
from latefusion.pipeline.report.formats import as_markdown, as_plain_text, markdown_text
from latefusion.pipeline.report.rendering import build_table
from latefusion.pipeline.report.results import Description, Opening, Results
from latefusion.pipeline.report.tables import Part, Table
from latefusion.pipeline.report.verdicts import DECIDED, KINDS, NOT_TESTED, PAPERS, RULES, Judged, findings
from latefusion.pipeline.report.wording import joined

TEXT_WIDTH = 100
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

PLURALS = {"holds": "hold", "does not hold": "do not hold"}


class Sources(TypedDict):
    substitutions: list[str]  # each network that stands for another
    credits: list[str]
    loose_files: list[str]  # data that no manifest has a checksum of


class Picture(NamedTuple):
    caption: str
    file: str
    png: str
    width: int


Shown = dict[tuple[str, str], list[Part | Picture]]  # by "tables" or "figures", and name


def write_report(
    output: Mapping[str, str],
    *,
    measurements: Sequence[str],
    figures: Sequence[str],
    manifests: Sequence[str],
    suite: Description,
    sources: Sources,
    config: dict[str, Any],
    command: str,
    template: str,
    not_run: Mapping[str, str],
) -> None:
    results, settings = Results.read(suite, measurements, not_run), suite["settings"]
    listed = [Manifest.read(path) for path in manifests if path not in not_run]
    pictures = {Path(path).stem: Path(path) for path in figures if path not in not_run}
    judged = [(claim, finding) for claim, finding in findings(results) if finding.verdict != NOT_RUN]
    claims = _by_paper(judged) if any(finding.verdict in DECIDED for _, finding in judged) else {}
    ran = [own for own in map(results.of, suite["experiments"]) if own.measured or own.missing()]
    shown = {own.experiment: _contents(own, pictures) for own in ran}
    leader = next((own for own in ran if own.measured and own.defined("opening")), None)
    opening = leader.defined("opening")(leader) if leader else Opening([], "", "")

    def taken(kind: str, name: str | None) -> Any:
        """The first part of a table or figure, which its section then leaves out."""
        parts = shown[leader.experiment].get((kind, name)) if leader and name else None
        return parts.pop(0) if parts else None

    front: dict[str, Any] = {
        "title": settings.get("title", suite["name"]),
        "notice": settings.get("notice", ""),
        "verdicts": [_verdict_sentence(paper, kinds) for paper, kinds in claims.items()],
        "beside_paper": taken("tables", opening.beside_paper),
        "departures": settings.get("departures", []),
        "command": command,
        "sentences": opening.sentences,
        "table": taken("tables", opening.table),
        "figure": taken("figures", opening.figure),
    }
    provenance = made_with(path for path in measurements if path not in not_run)
    lists = {
        "Data": sources["credits"],
        "Caveats": _caveats(results, sources, listed),
        "Provenance": [f"{name}: {value}" for name, value in provenance.items()],
        "Data checksums (SHA-256)": _checksums(sources, listed),
    }
    sections = [
        (own.experiment, own.declared["title"], list(chain(*shown[own.experiment].values())))
        for own in ran
        if any(shown[own.experiment].values()) and (claims or not own.declared["reads_all"])
    ]
    files = {
        f"{kind}/{name}.{'md' if kind == 'tables' else 'png'}": own.declared[kind][name]
        for own in ran
        for kind, name in shown[own.experiment]
    }
    plain_config = json.loads(json.dumps(config))
    bases = {method["base"] for method in suite["methods"].values()}
    page = render_page(
        template,
        suite=suite,
        front=front,
        abbreviations=[text for name, text in ABBREVIATIONS.items() if name in bases],
        claims=claims,
        rules=RULES,
        sections=sections,
        not_run=[f"{name}: {cause}" for name, cause in results.missing()],
        not_applying=_not_applying(ran),
        lists=lists,
        config=yaml.safe_dump(plain_config, sort_keys=False, default_flow_style=None, allow_unicode=True),
    )
    write_text(output["summary"], _summary(front))
    write_text(output["index"], _index(front, files, lists))
    write_text(output["page"], page)


def publish(output: object, *, page: str, index: str, contents: Sequence[str], folder: str) -> None:
    """The page links the figures that lie beside it. Copies of files that the suite lacks are removed."""
    home = Path(folder)
    copies = {home / Path(source).relative_to(Path(page).parent): source for source in [*contents, index]}
    for copy, source in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(copy) as temporary:
            shutil.copyfile(source, temporary)
    for stale in {*home.glob("tables/*"), *home.glob("figures/*")} - set(copies):
        stale.unlink()
    embedded = r'<img data-file="([^"]+)" src="data:[^"]+"'
    write_text(
        home / Path(page).name, re.sub(embedded, r'<img src="\1"', Path(page).read_text(encoding="utf-8"))
    )


def _verdict_sentence(paper: str, kinds: Mapping[str, Judged]) -> str:
    """The verdict on the paper's main claim, and the count of verdicts on each kind of claim."""
    clauses = []
    for claim, finding in (pair for pair in chain(*kinds.values()) if pair[0].central):
        seen = finding.evidence.split(". ")[0].removesuffix(".") if finding.verdict == NOT_TESTED else ""
        beside = f" ({seen[:1].lower()}{seen[1:]})" * bool(seen)
        statement = claim.statement.removesuffix(".")
        clauses.append(f"its main claim, that {statement}, {_said(finding.verdict, 1)}{beside}")
    for about, pairs in kinds.items():
        counts = Counter(finding.verdict for _, finding in pairs)
        told = [f"{count} {_said(name, count)}" for name in (*DECIDED, NOT_TESTED) if (count := counts[name])]
        kind = about if len(pairs) > 1 else about.replace("s ", " ", 1)
        clauses.append(f"of {len(pairs)} {kind}, {joined(told)}")
    return f"{paper}: {'; '.join(clauses)}."


def _said(verdict: str, count: int) -> str:
    if verdict in PLURALS:
        return verdict if count == 1 else PLURALS[verdict]
    return f"{'is' if count == 1 else 'are'} {verdict}"


def _by_paper(judged: Judged) -> dict[str, dict[str, Judged]]:
    """By paper, and then by what the claims are about."""
    found: dict[str, dict[str, Judged]] = {}
    for claim, finding in sorted(judged, key=lambda pair: (list(PAPERS).index(pair[0].paper), pair[0].about)):
        found.setdefault(PAPERS[claim.paper], {}).setdefault(KINDS[claim.about], []).append((claim, finding))
    return found


def _contents(results: Results, pictures: Mapping[str, Path]) -> Shown:
    """Each table, followed by the figure of its name. What has nothing to say is left out."""
    experiment, shown = results.declared, Shown()
    for name in experiment["tables"] | experiment["figures"]:
        if name in experiment["tables"]:
            parts = build_table(results, name).parts
            shown["tables", name] = [part for part in parts if part.in_page and len(part.display)]
        if name in experiment["figures"] and name in pictures:
            wanted = shown.get(("tables", name), True) or experiment["reads_all"]
            shown["figures", name] = [_picture(pictures[name], experiment["figures"][name])] if wanted else []
    return shown


def _picture(file: Path, caption: str) -> Picture:
    with Image.open(file) as image:
        width = round(image.width * SCREEN_SCALE)
    return Picture(caption, f"figures/{file.name}", base64.b64encode(file.read_bytes()).decode(), width)


def _caveats(results: Results, sources: Sources, manifests: Iterable[Manifest]) -> list[str]:
    """All that a reader must know of the data and the methods, each said once."""
    bases = {method["base"] for method in results.suite["methods"].values()}
    rebuilt = [title for method, title in RECONSTRUCTED.items() if method in bases]
    titles = results.suite["source_titles"]
    measured = [one for found in results.measurements.values() for one in found.values()]
    notes = [
        *results.settings.get("caveats", []),
        *sources["substitutions"],
        *(f"{titles[manifest.name]}: {note}" for manifest in manifests for note in manifest.notes),
        *(note for one in measured for note in one.notes),
        *(
            f"{results.method_title(name)} {note}"
            for one in measured
            for name, note in one.method_notes.items()
        ),
        *([f"Reconstructed without the authors' code: {joined(rebuilt)}."] if rebuilt else []),
        *PROCEDURE,
    ]
    return list(dict.fromkeys(notes))


def _checksums(sources: Sources, manifests: Iterable[Manifest]) -> list[str]:
    found = [f"{name}: {digest}" for manifest in manifests for name, digest in manifest.checksums.items()]
    files = [path for path in map(Path, sources["loose_files"]) if path.is_file()]
    return found + [f"{path.name}: {download.digest(path)}" for path in files]


def _not_applying(ran: Iterable[Results]) -> list[str]:
    titles: dict[str, dict[str, None]] = {}
    for results in ran:
        for row in (row for row in results.frame("summary").itertuples() if row.status == DOES_NOT_APPLY):
            titles.setdefault(str(row.cause), {})[results.method_title(row.method)] = None
    return [f"{joined(methods)}: {cause}" for cause, methods in titles.items()]


def _summary(front: dict[str, Any]) -> str:
    """For the end of a run."""
    paragraphs = [front["title"], *front["verdicts"], " ".join(front["sentences"]), front["notice"]]
    if table := front["table"]:
        paragraphs.append(" ".join([table.caption, *(note for note in table.notes if not note[0].isalnum())]))
    blocks = [textwrap.fill(text, TEXT_WIDTH, break_on_hyphens=False) for text in paragraphs if text]
    return "\n\n".join([*blocks, *([as_plain_text(table, TEXT_WIDTH)] if table else [])]) + "\n"


def _index(front: dict[str, Any], files: Mapping[str, str], lists: Mapping[str, list[str]]) -> str:
    """The first page in Markdown, with a link to each table and figure."""

    def listed(heading: str, entries: Sequence[str]) -> list[str]:
        return [heading, "\n".join(f"- {markdown_text(entry)}" for entry in entries)] * bool(entries)

    links = [f"| [{path}]({path}) | {caption} |" for path, caption in files.items()]
    part = front["beside_paper"]
    blocks = [
        f"# {markdown_text(front['title'])}",
        *map(markdown_text, front["verdicts"]),
        as_markdown(Table(part.display, [part])).strip() if part else "",
        *listed("The largest departures from the papers:", front["departures"]),
        f"To run it again: `{front['command']}`",
        markdown_text(" ".join([*front["sentences"], front["notice"]])),
        "[report.html](report.html) has all of it on one page. Each table also comes as CSV and LaTeX, and "
        "each figure as PDF.",
        "\n".join(["| File | What it shows |", "|:--|:--|", *links]),
        *(block for heading, entries in lists.items() for block in listed(f"## {heading}", entries)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
