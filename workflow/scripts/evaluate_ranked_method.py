from latefusion.pipeline.experiments.ranking.evaluation import evaluate_added_method
from latefusion.pipeline.job import job
from latefusion.pipeline.manifest import Manifest

with job(snakemake):
    files, name = snakemake.input, snakemake.wildcards.method
    measured = evaluate_added_method(
        snakemake.params.run, name, Manifest.read(files.manifest), files.splits, files.fused
    )
    measured.write(snakemake.output.measurement)
