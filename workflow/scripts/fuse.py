from latefusion.pipeline.fusion.running import write_fused
from latefusion.pipeline.job import job

with job(snakemake):
    write_fused(
        snakemake.params.settings,
        snakemake.input.split,
        snakemake.input.views,
        snakemake.input.graphs,
        snakemake.output.fused,
        threads=snakemake.threads,
    )
