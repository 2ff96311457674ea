#!/usr/bin/env bash
# Usage: [SLOW_HOST=host2] tests/network/mpirun.sh MPIRUN_ARGUMENT...
# Runs mpirun over real TCP between host1, host2 and host3, with a slot on each. They are new network
# namespaces on a switch that leads nowhere else, and end with the command. SLOW_HOST sends at
# 100 Mbit/s. Exits 125, with the reason, if this machine cannot do that.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
subnet=198.51.100

unable() { echo "a private network needs $1" && exit 125; }

# MPI tells nodes apart by their host names.
run_on() { # HOST COMMAND...
  # shellcheck disable=SC2016  # the inner shell expands these
  ip netns exec "$1" unshare --uts bash -c 'hostname "$0" && exec "$@"' "$@"
}

# mpirun starts its daemons through this script, as it would through ssh.
if [[ ${1:-} == "$subnet".* ]]; then
  run_on "host${1##*.}" bash -c "${*:2}"
  exit
fi

if (($$ != 1)); then
  hash ip tc 2>/dev/null || unable iproute2
  isolate=(unshare --pid --fork --kill-child --mount-proc --net)
  "${isolate[@]}" true || unable root
  exec setpriv --pdeathsig KILL "${isolate[@]}" bash "$0" "$@"
fi

mkdir -p /run/netns
mount -t tmpfs hosts /run/netns
mount -t tmpfs scratch /dev/shm
ip link add switch up type bridge || unable "a kernel with bridges"
for number in 1 2 3; do
  host=host$number
  ip netns add $host
  ip link add "to-$host" up master switch type veth peer name card netns $host
  ip -n $host -batch - <<END
address add $subnet.$number/24 dev card
link set card up
link set lo up
END
done
if [[ ${SLOW_HOST:-} ]]; then
  tc -n "$SLOW_HOST" qdisc add dev card root tbf rate 100mbit burst 32kb latency 100ms ||
    unable "a kernel with the tbf queue"
fi

# Open MPI splits the agent's path at spaces.
ln -s "$(realpath "$0")" /dev/shm/agent
export TMPDIR=/dev/shm OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
unset OMPI_MCA_orte_tmpdir_base
run_on host1 mpirun --host $subnet.1,$subnet.2,$subnet.3 --mca plm_rsh_agent /dev/shm/agent \
  --mca plm_rsh_no_tree_spawn 1 --mca pml ob1 --mca btl self,tcp "$@"
