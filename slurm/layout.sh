# shellcheck shell=bash disable=SC2154  # site.sh sets launcher and launcher_options
# How many ranks and threads a job has, and how they are started.

in_slurm() { [[ -n ${SLURM_JOB_ID:-} ]]; }

count_items() { tr , '\n' <<<"$1" | grep -c .; }

# Processors that this shell may use; nproc alone would answer with OMP_NUM_THREADS.
processors() { env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc; }

# On one node. Slurm may count hardware threads, which shows as this shell having just as many.
cores() {
  local count per_core
  count=$(processors)
  if [[ ${SLURM_CPUS_ON_NODE:-$count} != "$count" ]]; then
    echo "$SLURM_CPUS_ON_NODE"
  else
    per_core=$(lscpu -p=core,socket | grep -v '^#' | sort | uniq -c | awk '{ print $1; exit }')
    echo $(((count + ${per_core:-1} - 1) / ${per_core:-1}))
  fi
}

# Adds up the GPUs in a list of Slurm's resources, such as gres/gpu:volta:3,gres/gpu:kepler:1.
# An entry is gpu[:TYPE][:COUNT], and a type may be a number. Of two for one type, the last holds.
gpus_in() { # LIST
  tr , '\n' <<<"$1" | sed -E 's|^gres[:/]||' | awk -F '[:=]' '
    $1 == "gpu" && $NF ~ /^[0-9]+$/ { count[NF > 2 ? $2 : ""] = $NF; next }
    $1 == "gpu" { count[$2] = 1 }
    $1 == "shard" || $1 == "mps" { count["part of one"] = 1 }
    END { for (type in count) sum += count[type]; print sum + 0 }'
}

# Sets `gpus`, per node. A whole node comes with all its GPUs; only those that were asked for count.
count_gpus() {
  if ! in_slurm; then
    local backend chosen
    read -r backend gpus < <(node_gpus) || gpus=0
    # The other variables hide GPUs from their vendors' tools too.
    case $backend in
    cuda) chosen=${CUDA_VISIBLE_DEVICES-all} ;;
    hip) chosen=${HIP_VISIBLE_DEVICES-all} ;;
    *) chosen=all ;;
    esac
    [[ $chosen == all ]] || gpus=$(count_items "${chosen#-1}")
    return
  fi
  local asked per_node per_job otherwise
  asked=$(squeue -hj "$SLURM_JOB_ID" -O 'tres-per-node: ,tres-per-job: ,tres-per-task: ,tres-per-socket: ') ||
    die "squeue did not say which GPUs this job asked for"
  read -r per_node per_job otherwise <<<"$asked"
  gpus=$(gpus_in "$per_node")
  ((gpus)) || gpus=$(($(gpus_in "$per_job") / SLURM_JOB_NUM_NODES))
  if ((gpus == 0)) && [[ $otherwise == *gpu* || -n ${SLURM_NTASKS_PER_GPU:-} ]]; then
    gpus=${SLURM_GPUS_ON_NODE:-$(count_items "${SLURM_JOB_GPUS:-}")}
  fi
  # srun then takes what the job asked for, in whichever way.
  unset SLURM_GPUS_PER_NODE
}

# Sets `ranks`, `ranks_per_node` and `cpus_per_rank`: as sbatch was told, or else as given here.
lay_out() { # RANKS_PER_NODE
  local nodes=${SLURM_JOB_NUM_NODES:-1}
  ranks=${OXBENCH_RANKS:-${SLURM_NTASKS:-$((nodes * ${SLURM_NTASKS_PER_NODE:-$1}))}}
  [[ $ranks =~ ^[1-9][0-9]*$ ]] || die "OXBENCH_RANKS is '$ranks', which is not a count"
  ranks_per_node=$(((ranks + nodes - 1) / nodes))
  in_slurm || return 0

  local share=$((SLURM_CPUS_ON_NODE / ranks_per_node))
  cpus_per_rank=$((${SLURM_CPUS_PER_TASK:-share} < share ? ${SLURM_CPUS_PER_TASK:-share} : share))
  # Otherwise each rank finds its own cores.
  if [[ -n ${SLURM_CPUS_PER_TASK:-} ]] || ((SLURM_CPUS_ON_NODE != $(processors))); then
    export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$((cpus_per_rank > 0 ? cpus_per_rank : 1))}
  fi
}

# A scaling study needs several ranks: one for each GPU, else for each node, else for each core.
lay_out_for_scaling() {
  if ((gpus > 0)); then
    lay_out "$gpus"
  elif ((${SLURM_JOB_NUM_NODES:-1} > 1)); then
    lay_out 1
  else
    lay_out $((($(cores) - 1) / ${SLURM_CPUS_PER_TASK:-1} + 1))
  fi
}

mpirun_program() { if [[ $launcher == srun ]]; then echo mpirun; else echo "$launcher"; fi; }

# Whose mpirun this is: open_mpi, hydra (MPICH's, MVAPICH's and Intel's), or other.
mpirun_family() {
  case $("$(mpirun_program)" --version 2>&1) in
  *"Open MPI"* | *OpenRTE*) echo open_mpi ;;
  *HYDRA* | *"Intel(R) MPI"*) echo hydra ;;
  *) echo other ;;
  esac
}

launch() {
  if ! in_slurm; then
    launch_with_mpirun "$@"
  elif [[ $launcher == srun ]]; then
    launch_with_srun ${launcher_options[@]+"${launcher_options[@]}"} "$@"
  else
    launch_with_mpirun ${launcher_options[@]+"${launcher_options[@]}"} "$@"
  fi
}

launch_with_srun() {
  # srun does not inherit --cpus-per-task from sbatch.
  local flags=(--ntasks="$ranks" --cpus-per-task=$((cpus_per_rank > 0 ? cpus_per_rank : 1)))
  # If a rank crashes, the others may wait for it until the time limit. A minute lets rank 0 save.
  flags+=(--wait=60)
  ((ranks % SLURM_JOB_NUM_NODES)) || flags+=(--ntasks-per-node="$ranks_per_node")
  ((cpus_per_rank > 0)) || flags+=(--overcommit)
  local plugin=pmix
  [[ $(mpirun_family) != hydra ]] || plugin=pmi2
  if [[ -z ${SLURM_MPI_TYPE:-} && $(srun --mpi=list 2>&1) == *$plugin* &&
    $(scontrol show config) =~ MpiDefault\ *=\ *(none|\(null\)) ]]; then
    flags+=(--mpi="$plugin")
  fi
  # Slurm's usual PMIx barrier can let one node go on alone, and Open MPI then crashes in MPI_Init.
  SLURM_PMIX_FENCE=${SLURM_PMIX_FENCE:-ring} srun "${flags[@]}" "$@"
}

# oxbench shares out the cores itself. Open MPI needs leave for more ranks than slots, and for root.
launch_with_mpirun() {
  local flags=(-n "$ranks")
  case $(mpirun_family) in
  open_mpi)
    flags+=(--bind-to none)
    ! in_slurm || flags+=(--map-by "ppr:$ranks_per_node:node")
    ;;
  hydra) ! in_slurm || flags+=(-ppn "$ranks_per_node") ;;
  esac
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe \
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
    "$(mpirun_program)" "${flags[@]}" "$@"
}
