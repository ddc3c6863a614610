from latefusion.pipeline.classifiers.view_scores import write_view_scores
from latefusion.pipeline.job import job

with job(snakemake):
    write_view_scores(
        snakemake.input.features,
        snakemake.input.split,
        snakemake.output.scores,
        cost=snakemake.params.cost,
        threads=snakemake.threads,
    )
