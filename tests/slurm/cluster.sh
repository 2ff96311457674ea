#!/usr/bin/env bash
# Usage: tests/slurm/cluster.sh COMMAND [ARGUMENT...]
# Runs a command beside a real Slurm of its own: n1 to n4, each with 4 CPUs and pretended GPUs.
# All of it lives in new namespaces, so it has no network, nobody else can reach it, and it ends
# with the command. Exits 125, with the reason, if this machine cannot do that.
# With CLUSTER_WITHOUT_GPUS=1 the nodes have only CPUs.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

unable() { echo "a private cluster needs $1" && exit 125; }

if (($$ != 1)); then
  hash slurmctld slurmd sbatch ip 2>/dev/null || unable "slurmctld, slurmd, slurm-client and iproute2"
  isolate=(unshare --pid --fork --kill-child --mount-proc --net)
  ((EUID == 0)) || isolate+=(--map-current-user --keep-caps)
  "${isolate[@]}" true || unable "root or user namespaces"
  exec setpriv --pdeathsig KILL "${isolate[@]}" bash "$0" "$@"
fi
unset "${!SLURM_@}" "${!SBATCH_@}"

# Slurm resolves no name on a machine that has only the loopback address.
ip link add near type veth peer name far
ip address add 198.51.100.1/24 dev near
for link in lo near far; do ip link set "$link" up; done

mount -t tmpfs cluster /dev/shm
state=/dev/shm/cluster
mkdir -p $state/scratch
export SLURM_CONF=$state/slurm.conf TMPDIR=$state/scratch
unset OMPI_MCA_orte_tmpdir_base

cat >"$SLURM_CONF" <<END
NodeName=DEFAULT CPUs=4 RealMemory=8000
NodeName=n[1-2] Gres=gpu:2 NodeAddr=127.0.0.1 Port=[6821-6822]
NodeName=n3 Gres=gpu:3090:2 NodeAddr=127.0.0.1 Port=6823
NodeName=n4 Gres=gpu:volta:3,gpu:kepler:1 NodeAddr=127.0.0.1 Port=6824
PartitionName=all Nodes=n[1-4] Default=YES
SlurmdParameters=config_overrides
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
EnforcePartLimits=ANY
# The main scheduler first runs after three seconds, so backfill starts the first job.
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1,requeue_delay=1

ClusterName=tests
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/none
CredType=cred/none
TaskPlugin=task/none
ProctrackType=proctrack/linuxproc
MailProg=/bin/true

StateSaveLocation=$state
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/%n/pid
SlurmdSpoolDir=$state/%n
TmpFS=$state/%n
END
ln -s /dev/full $state/card0
ln -s /dev/random $state/card1
ln -s /dev/urandom $state/card2
ln -s /dev/zero $state/card3
cat >$state/gres.conf <<END
NodeName=n[1-2] Name=gpu File=$state/card[0-1]
NodeName=n3 Name=gpu Type=3090 File=$state/card[0-1]
NodeName=n4 Name=gpu Type=volta File=$state/card[0-2]
NodeName=n4 Name=gpu Type=kepler File=$state/card3
END
if [[ ${CLUSTER_WITHOUT_GPUS:-} ]]; then
  sed -i 's/ Gres=[^ ]*//' "$SLURM_CONF"
  rm $state/gres.conf
fi

slurmctld -D &>$state/controller.log &
for node in n1 n2 n3 n4; do
  mkdir $state/$node
  # MPI tells nodes apart by their host names.
  unshare --uts bash -c "hostname $node; exec slurmd -D -N $node" &>$state/$node.log &
done
while [[ $(sinfo -h -t idle -o %D 2>/dev/null) != 4 ]]; do
  ((SECONDS < 120)) || { tail $state/*.log >&2 && exit 1; }
  sleep 0.1
done

# For the command: as sbatch --wait, which looks only after 2, 10 and 42 seconds.
# shellcheck disable=SC2317
submit() {
  local job
  job=$(command sbatch --parsable "$@") || return
  while [[ $(squeue -hj "$job") ]]; do sleep 0.2; done
  [[ $(scontrol show job "$job") =~ \ ExitCode=([0-9]+):([0-9]+) ]] || return
  return $((BASH_REMATCH[2] ? 128 + BASH_REMATCH[2] : BASH_REMATCH[1]))
}
export -f submit

# This shell stays, since the first process of a namespace has to collect its orphans.
"$@"
exit
