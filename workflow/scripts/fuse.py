from latefusion.pipeline.fusion.fused_files import copy_repeats, write_runs
from latefusion.pipeline.fusion.repeats import fuse_repeats
from latefusion.pipeline.job import job

with job(snakemake):
    runs = fuse_repeats(snakemake.input, snakemake.params.settings, threads=snakemake.threads)
    write_runs(snakemake.output.fused, [runs])
    copy_repeats(snakemake.output.fused, runs)
