from latefusion.pipeline.experiments.synthetic import measure_synthetic
from latefusion.pipeline.job import job

with job(snakemake):
    measured = measure_synthetic(draws=snakemake.params.draws, seed=snakemake.params.seed)
    measured.write(snakemake.output.measurement)
