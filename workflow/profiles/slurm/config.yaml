# snakemake --profile profiles/slurm TARGET. See docs/clusters.md.
executor: slurm
jobs: 100 # queued or running at once
cores: 8 # the most for one Slurm job; without it, the submitting host's count is the limit
local-cores: 2 # for the rules that run on the submitting host
latency-wait: 60 # seconds, for a shared file system to show a job's output

keep-going: true
rerun-incomplete: true
retries: 2 # each doubles the memory and run time

# The repeats of a short job share one Slurm job. A group starts, fails and is retried as a whole, so each
# holds only jobs that need the same inputs: a missing dataset or a failing method takes no other with it.
groups:
  split: "split_{dataset}"
  train_svm: "svm_{dataset}_{view}"
  split_for_ranking: "ranking_{suite}_{run}"
group-components:
  "split_{dataset}": 5
  "svm_{dataset}_{view}": 5
  "ranking_{suite}_{run}": 5

# The plugin runs a group's jobs in turn. Unless told so, Snakemake would add up their cores and memory, and
# ask for the run time of one.
resources:
  group_turn: 1
set-resource-scopes:
  group_turn: local
