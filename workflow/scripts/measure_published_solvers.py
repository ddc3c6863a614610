from latefusion.pipeline.experiments.published_solvers import measure_published_solvers
from latefusion.pipeline.job import job

with job(snakemake):
    files = snakemake.input
    measured = measure_published_solvers(snakemake.wildcards.dataset, files.split, files.scores)
    measured.write(snakemake.output.measurement)
