from latefusion.pipeline.evaluation import evaluate
from latefusion.pipeline.job import job

with job(snakemake):
    evaluate(snakemake.input, snakemake.params).write(snakemake.output.measurement)
