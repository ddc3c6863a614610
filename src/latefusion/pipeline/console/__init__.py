"""What a run prints, in place of Snakemake's full output. The logger plugin feeds it."""
