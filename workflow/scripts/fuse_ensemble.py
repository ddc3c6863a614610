from latefusion.pipeline.experiments.ensemble import measure_ensemble
from latefusion.pipeline.job import job

with job(snakemake):
    params, added = snakemake.params, bool(snakemake.wildcards.added)
    measured = measure_ensemble(
        snakemake.input, params.settings, params.methods, seed=params.seed, added=added
    )
    measured.write(snakemake.output.measurement)
