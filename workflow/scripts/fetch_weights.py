from pathlib import Path

from latefusion.pipeline.job import job
from latefusion.pipeline.views.weights import fetch_weights

with job(snakemake):
    data_dir = snakemake.config["data_dir"]  # not in `params`, since where a copy lies changes no result
    fetch_weights(
        Path(snakemake.output.weights),
        **snakemake.params.source,
        data_dir=Path(data_dir).expanduser() if data_dir else None,
    )
