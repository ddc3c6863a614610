from latefusion.pipeline.experiments.weak_views import measure_weak_views
from latefusion.pipeline.job import job

with job(snakemake):
    measured = measure_weak_views(snakemake.input, snakemake.params.views, snakemake.params.methods)
    measured.write(snakemake.output.measurement)
