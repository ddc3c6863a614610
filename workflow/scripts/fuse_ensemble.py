from latefusion.pipeline.experiments.ensemble import measure_ensemble
from latefusion.pipeline.job import job

with job(snakemake):
    measured = measure_ensemble(snakemake.input, snakemake.params.settings, seed=snakemake.params.seed)
    measured.write(snakemake.output.measurement)
