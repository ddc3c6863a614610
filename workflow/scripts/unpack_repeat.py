from latefusion.pipeline.fusion.fused_files import unpack_repeat
from latefusion.pipeline.job import job

with job(snakemake):
    unpack_repeat(snakemake.input.fused, int(snakemake.wildcards.repeat), snakemake.output.fused)
