from pathlib import Path

from latefusion.pipeline.datasets.fetch import fetch_dataset
from latefusion.pipeline.job import job

with job(snakemake):
    # Not a param: naming a data_dir must rerun only the datasets that it holds, which `local_copy` sees to.
    data_dir = snakemake.config.get("data_dir")
    fetch_dataset(
        snakemake.wildcards.dataset,
        snakemake.params.module,
        snakemake.params.settings,
        data_dir=Path(data_dir).expanduser() if data_dir else None,
        workspace=Path(snakemake.params.workspace),
        record=snakemake.output.record,
    )
