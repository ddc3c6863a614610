from latefusion.pipeline.job import job
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.views.pixels import write_pixels
from latefusion.pipeline.views.shards import shard_rows

with job(snakemake):
    manifest, wildcards = Manifest.read(snakemake.input.manifest), snakemake.wildcards
    rows = shard_rows(len(manifest), int(wildcards.shard), int(wildcards.shards))
    if manifest.media == "video":
        from latefusion.pipeline.views.video import write_lengths

        write_lengths(snakemake.output.decoded, manifest, rows)
    else:
        write_pixels(snakemake.output.decoded, manifest, rows, int(wildcards.resize), int(wildcards["size"]))
