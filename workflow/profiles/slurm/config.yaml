# snakemake --profile profiles/slurm TARGET. See docs/clusters.md.
executor: slurm
jobs: 100 # queued or running at once
cores: 8 # the most for one Slurm job; without it, the submitting host's count is the limit
local-cores: 2 # for the rules that run on the submitting host
latency-wait: 60 # seconds, for a shared file system to show a job's output

keep-going: true
rerun-incomplete: true
retries: 2 # each doubles the memory and run time
