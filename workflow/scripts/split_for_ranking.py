from latefusion.pipeline.experiments.ranking.splits import make_ranking_split
from latefusion.pipeline.job import job
from latefusion.pipeline.manifest import Manifest

with job(snakemake):
    make_ranking_split(
        Manifest.read(snakemake.input.manifest),
        repeat=int(snakemake.wildcards.repeat),
        seed=snakemake.params.seed,
        **snakemake.params.options,
    ).write(snakemake.output.split)
