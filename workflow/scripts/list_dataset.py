from latefusion.pipeline.datasets.listing import list_dataset
from latefusion.pipeline.job import job

with job(snakemake):
    list_dataset(
        snakemake.wildcards.dataset,
        snakemake.params.module,
        snakemake.params.settings,
        snakemake.input.record,
        skip_unreadable=snakemake.params.skip_unreadable,
        seed=snakemake.params.seed,
    ).write(snakemake.output.manifest)
