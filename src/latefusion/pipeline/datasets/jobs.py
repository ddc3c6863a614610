"""What the jobs of data.smk call."""

from pathlib import Path
from typing import Any

from latefusion.pipeline.datasets.fetch import fetch_dataset
from latefusion.pipeline.datasets.listing import list_dataset


def fetch(output: str, *, data_dir: str | None, workspace: str, **source: Any) -> None:
    fetch_dataset(
        **source, data_dir=Path(data_dir) if data_dir else None, workspace=Path(workspace), record=output
    )


def list_items(output: str, **arguments: Any) -> None:
    list_dataset(**arguments).write(output)


def list_predictions(output: dict[str, str], name: str, settings: dict[str, Any], record: str) -> None:
    from latefusion.pipeline.datasets.own.predictions import list_predictions
    from latefusion.pipeline.datasets.prediction_file import write_predictions

    manifest, batch = list_predictions(name, settings, record)
    write_predictions(output["predictions"], batch)
    manifest.write(output["manifest"])
