# Keeping features across an upgrade, whose new source would make Snakemake extract them again.


include: "functions/upgrade.smk"


rule keep_features:
    """With --touch: declare the trained networks and extracted features on disk up to date."""
    input:
        stored_features,
