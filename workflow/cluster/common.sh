# Sourced by both checks, which run suite.yaml in two ways and compare the accuracy tables.
set -euo pipefail

HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
ROOT=$(cd "$HERE/../.." && pwd)
PATH=$ROOT/.venv/bin:$PATH
TABLE=results/check/tables/accuracy.csv
RUN_SECONDS=1500

skip() {
    echo "Skipped: $*"
    exit 0
}

fail() {
    echo "Failed: $*" >&2
    exit 1
}

# Makes the folder $WORK. However the script ends, the function named in $2 runs, and the folder is
# removed unless the check failed.
start_work() {
    WORK=$(mktemp -d -t "$1.XXXXXX")
    AT_EXIT=${2:-true}
    trap finish EXIT
    trap 'exit 130' HUP INT TERM
}

finish() {
    local status=$?
    set +e
    trap '' HUP INT TERM
    [[ -z ${RUNNING:-} ]] || { kill "$RUNNING"; wait "$RUNNING"; } 2>/dev/null
    "$AT_EXIT"
    if ((status == 0)); then rm -rf "$WORK"; else echo "The logs are in $WORK." >&2; fi
}

# run_suite NAME OPTION...: runs in $WORK/NAME, and logs to $WORK/NAME.log.
run_suite() {
    local name=$1 start=$SECONDS status=0
    shift
    echo "Running the suite: $name"
    mkdir "$WORK/$name"
    # In the background, since the shell acts on a signal during `wait` but not during a command.
    env --chdir "$WORK/$name" setpriv --pdeathsig TERM timeout --kill-after 20 "$RUN_SECONDS" \
        snakemake check --snakefile "$ROOT/Snakefile" --configfile "$HERE/suite.yaml" "$@" \
        >"$WORK/$name.log" 2>&1 &
    RUNNING=$!
    wait "$RUNNING" || status=$?
    RUNNING=
    if ((status)); then
        tail -n 60 "$WORK/$name.log" >&2
        fail "the $name run ended with status $status."
    fi
    echo "It took $((SECONDS - start)) s."
}

compare_with_local_run() {
    run_suite local --cores 2
    diff "$WORK/local/$TABLE" "$WORK/$1/$TABLE" || fail "the $1 run's accuracy table is not the local run's."
    cat "$WORK/$1/$TABLE"
    echo "Passed: the $1 run and the local run wrote the same accuracy table, byte for byte."
}
