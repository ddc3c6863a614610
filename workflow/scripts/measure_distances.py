from latefusion.pipeline.job import job
from latefusion.pipeline.ranking.distances import write_distances

with job(snakemake):
    write_distances(snakemake.input.features, snakemake.output.distances, snakemake.wildcards.view)
