from latefusion.pipeline.job import job
from latefusion.pipeline.view_scores import write_view_scores

with job(snakemake):
    write_view_scores(
        snakemake.input.features,
        snakemake.input.split,
        snakemake.output.scores,
        cost=snakemake.params.cost,
        threads=snakemake.threads,
    )
