import re
from collections import OrderedDict
from pathlib import Path

from report_examples import results_of

from latefusion.pipeline.measurements import DOES_NOT_APPLY, Measurement
from latefusion.pipeline.report.page import write_report

TEMPLATE = Path(__file__).parents[3] / "workflow/report/report.html.jinja"
CAVEAT = "The networks saw the training items."


def written(results, folder):
    """The page and summary.txt."""
    paths = []
    for name, measurement in results.measurements["accuracy"].items():
        paths.append(str(folder / f"measurements/accuracy/{name}.json"))
        Measurement(measurement.frames, [CAVEAT]).write(paths[-1])
    sources = {"substitutions": [CAVEAT], "credits": ["Own: its makers."], "loose_files": []}
    output = {name: str(folder / name) for name in ("page", "summary", "index")}
    given = {
        "figures": [],
        "manifests": [],
        "config": OrderedDict(seed=0),
        "command": "snakemake mine",
        "not_run": {},
    }
    write_report(output, measurements=paths, suite=results.suite, sources=sources, template=TEMPLATE, **given)
    return [(folder / name).read_text(encoding="utf-8") for name in ("page", "summary")]


def test_a_users_report_opens_with_its_own_result_and_has_no_verdicts(tmp_path):
    accuracies = {"view:a": 70, "hcmf": 80, "asf": 81, "lpboost": 90, "<b>mine": 85, "fwot": DOES_NOT_APPLY}
    page, summary = written(results_of({"own": accuracies}, from_user=["<b>mine"]), tmp_path)
    opening = page[page.index("<h1>") : page.index("<nav>")]
    assert "Best by accuracy: LPBoost (90.00%)" in opening and "<td>85.00 ± 0.00</td>" in opening
    assert "Verdict" not in page and "<b>" not in page
    assert page.count(CAVEAT) == page.count("FWOT: It needs scores.") == 1
    text = " ".join(summary.split())
    assert "use no true labels: <b>mine (85.00%)" in text
    assert (
        "Your method <b>mine is significantly better than HCMF in 1 of 1 comparison, and worse in 0." in text
    )
    assert re.search(r"^LPBoost +90.00$", summary, re.MULTILINE)


def test_the_first_page_gives_the_verdict_the_gains_the_departures_and_the_command_in_that_order(tmp_path):
    accuracies = {
        "pets": {"view:a": 85, "view:b": 88, "hcmf": 90, "asf": 80},
        "odd": {"view:a": 95, "hcmf": 80, "asf": 80, "rcec": 90},
    }
    results = results_of(accuracies, alike=["pets"], settings={"departures": ["Smaller networks."]})
    page, summary = written(results, tmp_path)
    verdict = "than ASF, holds; of 2 claims about accuracy, 1 holds and 1 is not tested here"
    for text in (page, (tmp_path / "index").read_text(encoding="utf-8")):
        # Pets' gain over its best model, the paper's over ASF, the other dataset's loss, and their mean.
        order = [
            verdict,
            "+2.00 (",
            "+0.44",
            "-15.00 (",
            "-6.50 (",
            "Smaller networks.",
            "snakemake mine",
            "First by",
        ]
        places = [text.index(part) for part in order]
        assert places == sorted(places)
    assert "; of 1 claim about cost, 1 is not tested here." in " ".join(summary.split())
    assert re.findall(r'<span class="verdict" data-verdict="(.*?)"', page) == [
        "holds",
        *["not tested here"] * 2,
    ]


def test_many_datasets_open_with_mean_ranks_and_the_notice(tmp_path):
    accuracies = {f"set{n}": {"hcmf": 80, "auto": 81 if n else 60} for n in range(9)}
    page, summary = written(
        results_of(accuracies, settings={"notice": "These are development sets."}), tmp_path
    )
    opening = page[page.index("<h1>") : page.index("<nav>")]
    assert "Mean rank" in opening and "Auto (78.67%)" in opening and "Own: its makers." in page
    assert opening.count("development sets") == page.count("development sets") == 1
    assert "development sets" in summary


def test_a_users_method_that_is_the_reference_is_credited_with_its_wins(tmp_path):
    accuracies = {"own": {"mine": 85, "vote": 70, "hcmf": 75, "auto": 95}}
    _, summary = written(results_of(accuracies, from_user=["mine"], reference="mine"), tmp_path)
    assert "better than the other methods in 2 of 3 comparisons, and worse in 1." in " ".join(summary.split())
