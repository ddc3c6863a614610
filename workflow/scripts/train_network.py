from latefusion.pipeline.job import job
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.views.device import claim_device, device_name
from latefusion.pipeline.views.device_records import record_device
from latefusion.pipeline.views.network import Network
from latefusion.pipeline.views.training import Recipe, train, training_set

config = snakemake.config
with job(snakemake), claim_device(config["device"], config["gpu"], snakemake.wildcards.network) as device:
    manifest = Manifest.read(snakemake.input.manifest)
    train(
        snakemake.output.weights,
        Network(**snakemake.params.network),
        Recipe(**snakemake.params.recipe),
        *training_set(manifest, snakemake.input.decoded),
        n_classes=len(manifest.classes),
        seed=snakemake.params.seed,
        device=device,
        code=snakemake.params.code,
    )
    record_device(snakemake.output.weights, device_name(device))
