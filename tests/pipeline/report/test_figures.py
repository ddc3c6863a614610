import itertools

import matplotlib
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from report_examples import description, evaluated, figure_of, results_of

from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.report.figures import LOOKS, SETTINGS, look
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.report.verdicts import findings

LONG = "a method with a very long name indeed, number {}"


def crowded(count):
    names = ["hcmf", "asf", "mkl", *(LONG.format(n) for n in range(count - 3))]
    accuracies = {name: 90 + n / 10 for n, name in enumerate(names)}
    datasets = {"pets": accuracies, "a dataset whose name is also far too long for its panel": accuracies}
    rows = evaluated("pets", accuracies).frames["summary"]
    swept = rows.assign(method="hcmf", sweep="s", option="mu", number=[n / 7 for n in range(count)])
    frames = {
        "sweep": swept.assign(value=swept["number"].map("{:g}".format)),
        "true_labels": rows.assign(true_labels=[0, 10, *[50] * (count - 2)]),
        "weak_views": rows,
    }
    more = {experiment: {"pets": Measurement({"summary": frame})} for experiment, frame in frames.items()}
    return results_of(datasets, alike=["pets"], more=more, from_user=names[3:])


def drawn(name, results):
    """The figure, and each piece of text that drawing it puts on the page, with its box."""
    boxes, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            boxes[text] = text.get_window_extent(renderer).padded(-1)

    with matplotlib.rc_context(SETTINGS), pytest.MonkeyPatch.context() as patch:
        figure = figure_of(name, results)
        patch.setattr(Text, "draw", record)
        FigureCanvasAgg(figure).draw()
    return figure, boxes


@pytest.mark.parametrize("count", [4, 40])
@pytest.mark.parametrize(
    "name", ["accuracy", "timing", "ranks", "true_labels", "sweep", "weak_views", "claims"]
)
def test_labels_never_collide_or_leave_the_page(name, count):
    figure, boxes = drawn(name, crowded(count))
    assert len(boxes) > 6
    assert [text for text, box in boxes.items() if figure.bbox.count_contains(box.corners()) < 4] == []
    assert [(a, b) for a, b in itertools.combinations(boxes, 2) if boxes[a].overlaps(boxes[b])] == []


def test_a_method_has_one_colour_in_every_figure_and_a_users_is_marked():
    results = results_of({"a": {"asf": 80, "hcmf": 90, "median": 85}}, from_user=["median"])
    found = {}
    for name in ("accuracy", "timing", "ranks"):
        axes = figure_of(name, results).axes[0]
        labels = [label.get_text() for label in axes.get_yticklabels()]
        points = [line for line in axes.lines if len(line.get_ydata()) == 1]
        found[name] = {labels[int(p.get_ydata()[0])]: (p.get_color(), p.get_marker()) for p in points}
    assert found["accuracy"] == found["timing"] == found["ranks"]
    assert found["ranks"]["median (yours)"][1] == (5, 1, 0) and found["ranks"]["HCMF"] == LOOKS["hcmf"]


def test_no_two_of_many_own_methods_look_alike():
    names = [f"own{number}" for number in range(30)]
    results = Results(description(from_user=names), {})
    assert len({str(look(results, name)) for name in names}) == 30


def test_each_paper_has_its_own_figure_of_claims_with_every_label_whole():
    results = crowded(4)
    written = " ".join(" ".join(text.get_text().split()) for text in drawn("claims", results)[1])
    places = {c.where for _, finding in findings(results) for c in finding.comparisons}
    assert max(map(len, places)) > 50 and all(place in written for place in places)
    assert not figure_of("claims_rlf", results).axes


def test_the_librarys_methods_differ_in_colour_and_a_variant_keeps_its_methods():
    suite = description()
    colours = [look(Results(suite, {}), method)["color"] for method in suite["methods"]]
    assert len(set(colours)) == len(colours)
    variant = look(Results(description(variants={"smooth": "hcmf"}), {}), "smooth")
    assert variant["color"] == LOOKS["hcmf"][0] and variant["marker"] != LOOKS["hcmf"][1]
