import numpy as np
import pytest

from latefusion.errors import InputError
from latefusion.pipeline.planning.jobs.report import describe
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.report.results import Results


def described(suite, config=None):
    plan = Plan(config or {})
    return describe(plan, plan.suites[suite], [])


def test_compact_counts_ucf101s_three_splits_as_one_dataset(tmp_path):
    (tmp_path / "predictions").mkdir()
    for split in (1, 2, 3):
        np.savez(tmp_path / f"predictions/ucf101_split{split}_streams5.npz", truth=[0])
    plan = Plan({"data_dir": str(tmp_path)})
    compact = plan.suites["compact"]
    (path,) = (path for path in compact.measurements["accuracy"] if "ucf101" in path)
    assert len(compact.jobs[path].inputs["sources"]) == 3
    results, name = Results(describe(plan, compact, []), {}), compact.jobs[path].settings["dataset"]
    assert (
        results.like_papers(name)
        and results.in_paper(name) == "ucf101"
        and not results.like_papers("wikipedia")
    )


def test_a_suites_rows_have_distinct_titles():
    suite = {"datasets": ["digits"], "views": {"digits": ["hog"]}, "methods": ["hcmf", "fast", "vote"]}
    found = described(
        "mine", {"methods": {"fast": {"method": "hcmf", "title": "HCMF"}}, "suites": {"mine": suite}}
    )
    assert [row["title"] for row in found["methods"].values()] == [
        "HCMF (hcmf)",
        "HCMF (fast)",
        "Majority vote",
    ]


def test_a_view_that_is_already_a_main_one_is_no_weak_view():
    def weak_views(names):
        suite = Plan({"suites": {"demo": {"weak_views": {"digits": names}}}}).suites["demo"]
        return [list(suite.jobs[path].inputs["weak"]) for path in suite.measurements.get("weak_views", [])]

    assert weak_views(["hog", "colour"]) == [["colour"]]
    assert weak_views(["hog"]) == []


@pytest.mark.parametrize(
    "settings",
    [{"like_papers": ["digts"]}, {"weak_views": {"digts": ["hog"]}}, {"stands_for": {"pets": "digts"}}],
)
def test_a_misspelt_dataset_is_refused(settings):
    with pytest.raises(InputError, match="Did you mean 'digits'"):
        Plan({"suites": {"demo": settings}})


def test_a_users_method_that_is_only_swept_has_its_title_and_mark():
    sweeps = [{"method": "own", "option": "model", "values": [0, 1]}]
    methods = {"own": {"method": "users_methods:OneModel", "title": "One model"}}
    own = described("demo", {"methods": methods, "suites": {"demo": {"sweeps": sweeps}}})["methods"]["own"]
    assert (own["origin"], own["title"]) == ("user", "One model")
