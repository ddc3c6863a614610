import numpy as np
import pytest
from report_examples import cells_of, description, table_of

from latefusion.pipeline.classifiers.splits import make_split
from latefusion.pipeline.experiments.weak_views.measure import measure
from latefusion.pipeline.fusion.fused_files import write_runs
from latefusion.pipeline.fusion.repeats import fuse
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.planning.method_settings import resolve_method
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.store import write_arrays

TRUTH = np.arange(120) % 3


def test_two_wrong_views_outvote_a_right_one_but_do_not_fool_a_learned_weighting(tmp_path):
    ids = list(map(str, range(120)))
    manifest = Manifest(
        "toy", "none", "", list("abc"), ids, [""] * 120, TRUTH[:, None].tolist(), ["pool"] * 120
    )
    manifest.write(tmp_path / "manifest.json")
    splits = [make_split(manifest, repeat=repeat, seed=0, train_share=0.5, n_folds=2) for repeat in range(2)]
    for repeat, split in enumerate(splits):
        split.write(tmp_path / f"split{repeat}.npz")
        for view, shift in {"right": 0, "wrong": 1}.items():
            scores = 4 * np.eye(3)[(TRUTH + shift) % 3] - 2
            write_arrays(
                tmp_path / f"{view}{repeat}.npz",
                "scores",
                test=scores[split.test],
                out_of_fold=scores[split.train],
            )
    write_runs(tmp_path / "fused.npz", [[{"labels": TRUTH[split.test]} for split in splits]])

    def both(name):
        return [tmp_path / f"{name}{repeat}.npz" for repeat in range(2)]

    fused = {"failed": [str(tmp_path / "fused.npz"), "gone"]}
    for name in ("vote", "weighting"):
        fused[name] = [str(tmp_path / "fused.npz"), str(tmp_path / f"{name}.npz")]
        variants = [{"settings": resolve_method(name, {}, {}).settings, "true_labels": None}]
        views = list(zip(both("right"), both("wrong"), both("wrong"), strict=True))
        fuse(fused[name][1], splits=both("split"), views=views, variants=variants)
    files = {"manifest": tmp_path / "manifest.json", "splits": both("split"), "fused": fused}
    measure(
        tmp_path / "toy.json",
        weak={"hog": both("wrong"), "colour": both("wrong")},
        not_run={"gone": "Killed."},
        **files,
    )
    measured = Measurement.read(tmp_path / "toy.json")
    rows = measured.frames["summary"].set_index("method")
    assert rows["status"]["failed"] == "not run"
    assert rows["accuracy"].dropna().to_dict() == {
        "view:hog": 0,
        "view:colour": 0,
        "vote": 0,
        "weighting": 100,
    }
    assert rows["difference"].dropna().tolist() == pytest.approx([-100, 0])

    (part,) = table_of("weak_views", Results(description(), {"weak_views": {"toy": measured}})).parts
    assert "hog (0.0%) and colour (0.0%)" in part.caption and set(part.bold) == {(0, 3)}
    assert cells_of(part)["Majority vote†"]["Main views"] == "100.00 ± 0.00"
