from latefusion.pipeline.datasets.own.predictions import list_predictions
from latefusion.pipeline.datasets.prediction_file import write_predictions
from latefusion.pipeline.job import job

with job(snakemake):
    manifest, batch = list_predictions(
        snakemake.wildcards.dataset, snakemake.params.settings, snakemake.input.record
    )
    write_predictions(snakemake.output.predictions, batch)
    manifest.write(snakemake.output.manifest)
