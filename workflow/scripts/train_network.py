from latefusion.pipeline.job import job
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.views.device import choose_device
from latefusion.pipeline.views.network import Network
from latefusion.pipeline.views.training import Recipe, train, training_set

with job(snakemake):
    manifest = Manifest.read(snakemake.input.manifest)
    train(
        snakemake.output.weights,
        Network(**snakemake.params.network),
        Recipe(**snakemake.params.recipe),
        *training_set(manifest, snakemake.input.decoded),
        n_classes=len(manifest.classes),
        seed=snakemake.params.seed,
        device=choose_device(snakemake.config["device"]),
        code=snakemake.params.code,
    )
