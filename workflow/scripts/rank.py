from latefusion.pipeline.experiments.ranking.methods import Grids, write_rankings
from latefusion.pipeline.job import job

with job(snakemake):
    write_rankings(
        snakemake.input.split,
        dict(zip(snakemake.params.views, snakemake.input.distances, strict=True)),
        snakemake.output.rankings,
        Grids(**snakemake.params.grids),
        threads=snakemake.threads,
    )
