# Snakemake finds this profile by itself, through the link `profiles` beside the Snakefile.
keep-going: true # a dataset that cannot be fetched must not stop the others
rerun-incomplete: true # redo whatever a killed run was writing
rerun-triggers: [mtime] # what else outdates a result is recorded under results/, and not in .snakemake/
scheduler: greedy # the default solves an integer program before each job, which outlasts many of the jobs
logger: [latefusion] # a few lines in place of Snakemake's own output, and the report after a failure
# Snakemake's own rate, over a longer span. Each job that ends wakes the scheduler once a span from then on.
max-jobs-per-timespan: 6000/1m
