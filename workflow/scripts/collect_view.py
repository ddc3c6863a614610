from latefusion.pipeline.job import job
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.views.description import described
from latefusion.pipeline.views.feature_file import write_features
from latefusion.pipeline.views.shards import joined

with job(snakemake):
    view, parts = snakemake.params.view, snakemake.input.parts
    if "network" in view:
        values, kind = joined(parts, view["layer"])
    elif "descriptor" in view:
        values, kind = described(Manifest.read(snakemake.input.manifest), parts, view["descriptor"])
    else:
        from latefusion.pipeline.datasets.matrices import read_matrix  # brings in the table readers

        values, kind = read_matrix(Manifest.read(snakemake.input.manifest), view["matrix"], view.get("own"))
    write_features(snakemake.output.features, values, kind)
