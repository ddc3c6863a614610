from latefusion.pipeline.experiments.ranking.added_methods import rank_repeats
from latefusion.pipeline.fusion.fused_files import write_runs
from latefusion.pipeline.job import job

with job(snakemake):
    files = snakemake.input
    runs = rank_repeats(snakemake.params.settings, files.splits, files.rankings, threads=snakemake.threads)
    write_runs(snakemake.output.fused, [runs])
