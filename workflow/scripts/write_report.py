from latefusion.pipeline.job import job
from latefusion.pipeline.report.page import write_report

with job(snakemake):
    write_report(snakemake.input, snakemake.params, snakemake.output.page)
