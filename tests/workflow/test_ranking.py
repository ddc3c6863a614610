import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from workflow_runs import Project


def test_a_users_multi_label_features_and_distances_give_the_map_table(tmp_path):
    rng = np.random.default_rng(0)
    relevant = rng.random((80, 2)) < 0.4
    histograms, points = (4 * relevant + rng.random(relevant.shape) for _ in range(2))
    np.save(tmp_path / "audio.npy", np.column_stack([histograms, np.full(80, 3)]))
    np.save(tmp_path / "motion.npy", cdist(points, points))
    pd.DataFrame(relevant.astype(int), columns=["parade", "wedding"]).to_csv(
        tmp_path / "labels.csv", index=False
    )
    source = {
        "kind": "matrices",
        "labels": "labels.csv",
        "features": {"audio": "audio.npy"},
        "distances": {"motion": "motion.npy"},
    }
    run = {"name": "events", "dataset": "events", "views": ["audio", "motion"], "repeats": 1}
    grids = {"cost": [1], "lam": [4, 8], "gamma": [1]}
    project = Project(
        tmp_path, {"sources": {"events": source}, "suites": {"mine": {"ranking": [run | grids]}}}
    )
    project.run("--", "results/mine/tables/map.csv")
    table = project.table("mine", "map").set_index("method")
    assert {"view:audio", "view:motion", "simple_mkl", "rlf", "grlf"} < set(table.index)
    assert table["map"].min() > 0.9
