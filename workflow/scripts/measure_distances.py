from latefusion.pipeline.experiments.ranking.distances import write_distances
from latefusion.pipeline.job import job

with job(snakemake):
    write_distances(snakemake.input.features, snakemake.output.distances, snakemake.wildcards.view)
