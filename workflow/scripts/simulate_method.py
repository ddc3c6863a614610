from latefusion.pipeline.experiments.synthetic_methods import simulate_method
from latefusion.pipeline.job import job

with job(snakemake):
    params = snakemake.params
    measured = simulate_method(
        snakemake.wildcards.method, params.settings, draws=params.draws, seed=params.seed
    )
    measured.write(snakemake.output.measurement)
