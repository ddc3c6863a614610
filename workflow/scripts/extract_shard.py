from latefusion.pipeline.job import job
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.views.device import claim_device, device_name
from latefusion.pipeline.views.device_records import record_device
from latefusion.pipeline.views.extraction import extract
from latefusion.pipeline.views.inference import LayerReader
from latefusion.pipeline.views.loading import load_published, load_trained
from latefusion.pipeline.views.network import Network
from latefusion.pipeline.views.shards import shard_rows, write_shard

config, wildcards = snakemake.config, snakemake.wildcards
with job(snakemake), claim_device(config["device"], config["gpu"], wildcards.network) as device:
    manifest, network = Manifest.read(snakemake.input.manifest), Network(**snakemake.params.network)
    load = load_trained if snakemake.params.trained else load_published
    model, normalise = load(network, snakemake.input.weights)
    layers = wildcards.layers.split("+")
    reader = LayerReader(network, model, normalise, layers, device, snakemake.params.mixed_precision)
    rows = shard_rows(len(manifest), int(wildcards.shard), int(wildcards.shards))
    features = extract(reader, manifest, rows, snakemake.input.decoded, snakemake.threads)
    write_shard(snakemake.output.extracted, features)
    record_device(snakemake.output.extracted, device_name(device) + ", half precision" * reader.half)
