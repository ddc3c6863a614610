from latefusion.pipeline.fusion.evaluator import evaluate
from latefusion.pipeline.job import job

with job(snakemake):
    evaluate(snakemake.input, snakemake.params.settings).write(snakemake.output.measurement)
