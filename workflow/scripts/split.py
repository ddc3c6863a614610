from latefusion.pipeline.classifiers.splits import make_split
from latefusion.pipeline.job import job
from latefusion.pipeline.manifest import Manifest

with job(snakemake):
    make_split(
        Manifest.read(snakemake.input.manifest),
        repeat=int(snakemake.wildcards.repeat),
        train_share=snakemake.params.train_share,
        n_folds=snakemake.params.folds,
        seed=snakemake.params.seed,
    ).write(snakemake.output.split)
