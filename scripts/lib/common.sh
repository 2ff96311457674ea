# shellcheck shell=bash
# What all the scripts share: where things are, and which build is meant.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034  # used by the scripts that source this
venv=$root/build/venv
source "$root/slurm/gpus.sh"

# Messages go to stderr, since stdout is for rows.
say() { printf 'oxbench: %s\n' "$*" >&2; }
die() {
  say "$*"
  exit 1
}
have() { command -v "$1" >/dev/null; }

# Runs a command whose output is detail. That goes to the file OXBENCH_LOG, or else to stderr.
logged() {
  if [[ -z ${OXBENCH_LOG:-} ]]; then
    "$@" >&2
    return
  fi
  local status=0 follower=""
  if [[ -t 2 && ${TERM:-dumb} != dumb ]]; then
    follow_log >/dev/null &
    follower=$!
  fi
  "$@" >>"$OXBENCH_LOG" 2>&1 || status=$?
  if [[ $follower ]]; then
    # With another signal, a follower that has only just started could run this shell's traps.
    { kill -KILL "$follower" && wait "$follower"; } 2>/dev/null || true
    printf '\r\033[K' >&2
  fi
  return "$status"
}

# Shows the log's newest line in place. It is silent while the log is, as when sudo asks.
follow_log() {
  local line shown
  shown=$(tail -n 1 "$OXBENCH_LOG")
  while sleep 1 && kill -0 $$ 2>/dev/null; do
    line=$(tail -n 1 "$OXBENCH_LOG")
    # Wrapping is off meanwhile, so that a long line is cut at the terminal's edge.
    [[ $line == "$shown" ]] || printf '\r\033[K\033[?7l  %s\033[?7h' "${line//[[:cntrl:]]/ }" >&2
    shown=$line
  done
}

# Prints the comment at the top of the running script, if the first argument asks for help.
offer_help() {
  case ${1:-} in
  -h | --help)
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
    exit 0
    ;;
  esac
}

# Prints the compiler that a GPU's backend needs, and fails if it is missing.
gpu_compiler() { # BACKEND
  case $1 in
  cuda) echo nvcc && PATH=$PATH:${CUDAToolkit_ROOT:-${CUDA_PATH:-/usr/local/cuda}}/bin have nvcc ;;
  hip) echo hipcc && PATH=$PATH:${ROCM_PATH:-/opt/rocm}/bin have hipcc ;;
  sycl) echo icpx && have icpx ;;
  esac
}

default_preset() {
  local backend compiler
  read -r backend _ < <(node_gpus) || backend=openmp
  if ! compiler=$(gpu_compiler "$backend"); then
    say "there is a GPU but no $compiler, so this build leaves ${backend^^} out." \
      "Install or load ${backend^^} to use it."
    backend=openmp
  fi
  echo "$backend"
}

# Sets and exports OXBENCH_PRESET, OXBENCH_BUILD_DIR and the number of compile jobs.
choose_build() {
  export OXBENCH_PRESET=${OXBENCH_PRESET:-$(default_preset)}
  [[ $OXBENCH_PRESET =~ ^[[:alnum:]_-]+$ ]] || die "'$OXBENCH_PRESET' is not the name of a preset"
  export OXBENCH_BUILD_DIR=${OXBENCH_BUILD_DIR:-$root/build/$OXBENCH_PRESET}
  [[ $OXBENCH_BUILD_DIR == /* ]] || OXBENCH_BUILD_DIR=$PWD/$OXBENCH_BUILD_DIR
  # nproc would answer with OMP_NUM_THREADS. More than 16 jobs gain little, and strain a login node.
  local cores
  cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
  export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < 16 ? cores : 16))}
}
