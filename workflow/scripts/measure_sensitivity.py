from latefusion.pipeline.experiments.sensitivity import measure_sensitivity
from latefusion.pipeline.job import job

with job(snakemake):
    files = snakemake.input
    measured = measure_sensitivity(files.manifest, files.split, files.scores, seed=snakemake.params.seed)
    measured.write(snakemake.output.measurement)
