#!/usr/bin/env bash
# Runs a small suite in a new conda environment, and again without. Options are passed on to Snakemake.
source "$(dirname "$0")/common.sh"

command -v conda >/dev/null || skip "there is no conda on PATH."

start_work latefusion-conda
deployment=(--software-deployment-method conda --cores 2 "$@")
run_suite conda "${deployment[@]}"

# Snakemake lets a job fall back on the packages beside Snakemake, which would hide a gap in the environment.
environment=$(sed -n '/^Activating conda environment: /{s///p;q}' "$WORK"/conda/.snakemake/log/*)
[[ -n $environment ]] || fail "no job ran in a conda environment."
env --chdir "$WORK/conda" PYTHONPATH="$ROOT/src" "$environment/bin/python" -s - <<'END' ||
import importlib, pkgutil, latefusion.pipeline as pipeline
for module in pkgutil.walk_packages(pipeline.__path__, f"{pipeline.__name__}."):
    importlib.import_module(module.name)
END
    fail "envs/pipeline.yaml lacks a package that the pipeline imports."

compare_with_local_run conda
