from latefusion.pipeline.job import job
from latefusion.pipeline.report.publishing import publish

with job(snakemake):
    publish(snakemake.input, snakemake.params)
