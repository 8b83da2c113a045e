#!/bin/sh
# Runs a sharded search under a private one-node Slurm on loopback, requeues one job in mid-run,
# and checks that the merged database holds every variant once.
#
# Needs root, an OpenCL device and Debian's slurm-wlm. Usage: tests/slurm.sh [KTUNE]
set -eu
ktune=$(realpath "$(command -v "${1:-ktune}")")
work=$(mktemp -d)
host=$(hostname -s)
daemons=""
export SLURM_CONF="$work/slurm.conf"

finish() {
    status=$?
    timeout 10 scancel --name=ktune 2>/dev/null || true
    [ "$status" = 0 ] || tail -n 15 "$work"/*.log "$work"/ktune-shards/*.log >&2 || true
    for daemon in $daemons; do kill "$daemon" 2>/dev/null || true; done
    wait
    rm -rf "$work"
}
trap finish EXIT
trap 'exit 1' INT TERM

# wait_until SECONDS COMMAND...
wait_until() {
    tries=$(($1 * 5))
    shift
    until "$@" 2>/dev/null; do
        tries=$((tries - 1))
        [ "$tries" -gt 0 ] || { echo "error: gave up waiting for: $*" >&2; exit 1; }
        sleep 0.2
    done
}
node_is_idle() { [ "$(sinfo --noheader --format=%T)" = idle ]; }
is_pending() { [ "$(squeue --noheader --jobs="$1" --format=%T)" = PENDING ]; }
trials() { "$ktune" db export --format csv --db "$1" | tail -n +2; }
has_trials() { [ -n "$(trials "$1")" ]; }

cd "$work"
mkdir state spool
cat > slurm.conf <<CONF
ClusterName=ktune
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
KillWait=2
NodeName=$host NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=ALL Default=YES State=UP
CONF
cat > scale.cl <<'KERNEL'
/* ktune
[params]
WG = [8, 16, 32, 64]
STEPS = [1, 2, 3, 4, 5, 6]
[launch]
global = [4096]
local = ["WG"]
[args]
out = { len = 4096, output = true }
*/
kernel void scale(global int *out) {
    for (int i = 0; i < STEPS; i++) out[get_global_id(0)] = get_global_id(0);
}
KERNEL

slurmctld -D > slurmctld.log 2>&1 &
daemons=$!
slurmd -D -N "$host" > slurmd.log 2>&1 &
daemons="$daemons $!"
wait_until 30 node_is_idle

export POCL_CACHE_DIR="$work/cache"
timeout 240 "$ktune" submit scale.cl --shards 3 --db merged.db --wait -- --device cpu --strategy exhaustive &
submission=$!
wait_until 60 has_trials ktune-shards/shard-1.db
scontrol requeue 1_1
# Slurm holds a requeued job back for two minutes unless told otherwise.
wait_until 30 is_pending 1_1
scontrol update JobId=1_1 StartTime=now
wait "$submission"
scontrol show job 1_1 | grep -q Restarts=1 || { echo "error: the job was not requeued" >&2; exit 1; }

trials merged.db > trials.csv
devices=$("$ktune" best --db merged.db | tail -n +2 | wc -l)
counts=$(cut -d, -f1,2 trials.csv | sort | uniq -c | awk -v n="$devices" '$1 == n' | wc -l)
[ "$counts" = 24 ] && [ "$(grep -c ,ok, trials.csv)" = $((24 * devices)) ] || { cat trials.csv >&2; exit 1; }
echo "ok: 24 variants, each once on each of $devices device(s), with one job requeued"
