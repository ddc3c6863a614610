from latefusion.pipeline.job import job
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.views.device import choose_device
from latefusion.pipeline.views.extraction import extract
from latefusion.pipeline.views.inference import LayerReader
from latefusion.pipeline.views.loading import load_published, load_trained
from latefusion.pipeline.views.network import Network
from latefusion.pipeline.views.shards import shard_rows, write_shard

with job(snakemake):
    manifest, wildcards = Manifest.read(snakemake.input.manifest), snakemake.wildcards
    network, device = Network(**snakemake.params.network), choose_device(snakemake.config["device"])
    load = load_trained if snakemake.params.trained else load_published
    model, normalise = load(network, snakemake.input.weights)
    layers = wildcards.layers.split("+")
    reader = LayerReader(network, model, normalise, layers, device, snakemake.params.mixed_precision)
    rows = shard_rows(len(manifest), int(wildcards.shard), int(wildcards.shards))
    write_shard(
        snakemake.output.extracted,
        extract(reader, manifest, rows, snakemake.input.decoded, snakemake.threads),
    )
