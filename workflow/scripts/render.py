from latefusion.pipeline.job import job
from latefusion.pipeline.report.rendering import render

with job(snakemake):
    render(snakemake.input, snakemake.params, snakemake.output)
