#!/usr/bin/env bash
# Starts a one-node Slurm on loopback, runs a small suite through it and stops it, then runs the suite
# locally. Options are passed on to Snakemake.
source "$(dirname "$0")/common.sh"

NAME=latefusion-slurm
CONF=/etc/slurm/slurm.conf # the executor plugin drops SLURM_CONF, so no other path works
PATH=$PATH:/usr/sbin
HOST=$(hostname -s)
DAEMONS=()

((EUID == 0)) || skip "only root can start Slurm."
for program in munged mungekey slurmctld slurmd sbatch; do
    command -v $program >/dev/null ||
        skip "there is no $program. On Debian, install slurmctld, slurmd, slurm-client and munge."
done
# Slurm listens on the address of the host's name.
addresses=$(getent ahostsv4 "$HOST" | cut -d ' ' -f 1 | sort -u) || true
[[ $addresses == 127.* && $addresses != *$'\n'* ]] ||
    skip "the name $HOST does not resolve to loopback alone, so Slurm would listen on the network."

mkdir -p "${CONF%/*}"
exec {lock}<"${CONF%/*}"
flock --wait 60 "$lock" || skip "another run of this check is under way."
[[ $(readlink $CONF) != */$NAME.??????/slurm.conf ]] || rm $CONF # our own link, left by a `kill -9`
[[ ! -e $CONF && ! -L $CONF && ! -e /run/slurm/conf && -z ${SLURM_CONF:-} ]] ||
    skip "this machine has a Slurm configuration of its own, which is left alone."

start_daemon() {
    setpriv --pdeathsig TERM "$@" >"$WORK/$1.log" 2>&1 {lock}<&- &
    DAEMONS=("$!" "${DAEMONS[@]}")
}

within_a_minute() {
    local deadline=$((SECONDS + 60))
    until "$@" 2>/dev/null; do
        ((SECONDS < deadline)) || return 1
        sleep 0.5
    done
}

node_is_idle() { [[ $(sinfo --noheader --partition $NAME --format %T) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader --partition $NAME) ]]; }

start_slurm() {
    mkdir "$WORK/state" "$WORK/spool"
    sed "s|@WORK@|$WORK|; s|@HOST@|$HOST|g; s|@ADDRESS@|$addresses|; s|@NAME@|$NAME|" "$HERE/slurm.conf.in" \
        >"$WORK/slurm.conf"
    ln -s "$WORK/slurm.conf" $CONF
    mungekey --create --keyfile "$WORK/munge.key"
    # --force, since munged wants a socket that every user can reach, and only root may reach this one.
    start_daemon munged --foreground --force --key-file "$WORK/munge.key" --socket "$WORK/munge.socket" \
        --pid-file "$WORK/munged.pid" --seed-file "$WORK/munged.seed"
    within_a_minute test -S "$WORK/munge.socket" || fail "munged did not start."
    start_daemon slurmctld -D
    start_daemon slurmd -D
    within_a_minute node_is_idle || fail "Slurm did not start."
}

stop_slurm() {
    [[ $(readlink $CONF) == "$WORK/slurm.conf" ]] || return 0
    if scancel --partition $NAME; then within_a_minute queue_is_empty; fi
    for daemon in "${DAEMONS[@]}"; do
        kill "$daemon" 2>/dev/null || true
        timeout 20 tail --pid "$daemon" --sleep-interval 0.2 -f /dev/null || kill -KILL "$daemon"
    done
    rm $CONF
}

start_work $NAME stop_slurm
start_slurm
# Without an accounting database, sacct never answers.
run_suite slurm --profile "$ROOT/workflow/profiles/slurm" --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 "$@"

squeue --states all --sort i --format '%.3i %.13T %.5M %.4C %.10m %.10l  %k'
states=$(squeue --states all --noheader --format %T | sort -u)
[[ $states == COMPLETED ]] || fail "not every job finished within its first request."
stop_slurm

compare_with_local_run slurm
