"""The file from which later stages read a source's stored predictions. It holds no true label."""

import numpy as np

from latefusion.inputs.predictions import Layout, Predictions
from latefusion.inputs.sparse_votes import from_codes
from latefusion.pipeline.store import Location, read_arrays, write_arrays


def write_predictions(path: Location, batch: Predictions) -> None:
    if batch.is_sparse:
        arrays = dict(zip(("item", "model", "label"), batch.cast_votes(), strict=True))
    else:
        arrays = {"votes": batch.votes} | ({} if batch.raw_scores is None else {"scores": batch.raw_scores})
    write_arrays(
        path,
        "predictions",
        kind=batch.layout.kind,
        n_items=len(batch),
        n_classes=batch.n_classes,
        is_probability=batch.layout.is_probability,
        models=np.array(batch.layout.model_names or range(batch.n_models), str),
        **arrays,
    )


def read_predictions(path: Location) -> Predictions:
    """Every item in the manifest's order, sparse if the files were. The classes are positions."""
    stored = read_arrays(path, "predictions")
    classes, models = np.arange(int(stored["n_classes"])), tuple(stored["models"].tolist())
    layout = Layout(stored["kind"].item(), classes, stored["is_probability"], models)
    if "votes" in stored:
        return Predictions(layout, stored["votes"], stored.get("scores"))
    return from_codes(stored["item"], stored["model"], stored["label"], int(stored["n_items"]), layout)
