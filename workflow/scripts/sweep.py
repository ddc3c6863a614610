from latefusion.pipeline.fusion.fused_files import write_runs
from latefusion.pipeline.fusion.repeats import sweep_repeats
from latefusion.pipeline.job import job

with job(snakemake):
    params = snakemake.params
    runs = sweep_repeats(
        snakemake.input,
        params.variants,
        seed=params.seed,
        labels_only=params.labels_only,
        threads=snakemake.threads,
    )
    write_runs(snakemake.output.fused, runs)
