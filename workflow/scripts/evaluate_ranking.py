from latefusion.pipeline.experiments.ranking.evaluation import evaluate_run
from latefusion.pipeline.job import job
from latefusion.pipeline.manifest import Manifest

with job(snakemake):
    evaluate_run(
        snakemake.params.run,
        Manifest.read(snakemake.input.manifest),
        snakemake.input.splits,
        snakemake.input.rankings,
    ).write(snakemake.output.measurement)
