from latefusion.pipeline.job import job
from latefusion.pipeline.report.rendering import render

with job(snakemake):
    render(snakemake.params.description, snakemake.input.measurements, snakemake.output)
