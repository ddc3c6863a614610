import pytest

from latefusion.errors import InputError
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.planning.suite_description import describe_suite


def described(suite, config=None):
    plan = Plan(config or {})
    return describe_suite(plan, plan.suites[suite])


def test_compacts_verdicts_rest_on_network_views_and_one_ranking_run():
    alike = described("compact")["like_papers"]
    assert "pets" in alike["datasets"] and "wikipedia" not in alike["datasets"]
    assert alike["ranking"] == ["flowers17_like"]


def test_a_users_suite_is_unlike_the_papers_and_its_rows_have_distinct_titles():
    suite = {"datasets": ["digits"], "views": {"digits": ["hog"]}, "methods": ["hcmf", "fast", "vote"]}
    found = described(
        "mine", {"methods": {"fast": {"method": "hcmf", "title": "HCMF"}}, "suites": {"mine": suite}}
    )
    assert not any(found["like_papers"].values())
    assert list(found["method_titles"].values()) == ["HCMF (hcmf)", "HCMF (fast)", "Majority vote"]


def test_a_view_that_is_already_a_main_one_is_no_weak_view():
    def weak_views(names):
        return Plan({"suites": {"demo": {"weak_views": {"digits": names}}}}).suites["demo"].weak_views

    assert weak_views(["hog", "colour"]) == {"digits": ["colour"]}
    assert weak_views(["hog"]) == {}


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
    plan = Plan({"methods": methods, "suites": {"demo": {"sweeps": sweeps}}})
    described = describe_suite(plan, plan.suites["demo"])
    assert described["from_user"] == ["own"] and described["method_titles"]["own"] == "One model"
