from latefusion.pipeline.job import job
from latefusion.pipeline.reporting.rendering import render

with job(snakemake):
    render(snakemake.input, snakemake.params, snakemake.output)
