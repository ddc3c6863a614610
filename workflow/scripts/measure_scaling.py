from latefusion.pipeline.experiments.scaling import measure_scaling
from latefusion.pipeline.job import job

with job(snakemake):
    measure_scaling(snakemake.params.size, seed=snakemake.params.seed).write(snakemake.output.measurement)
