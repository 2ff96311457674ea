# shellcheck shell=bash
# What all the scripts share: where things are, and which build is meant.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034  # used by the scripts that source this
venv=$root/build/venv

# Messages go to stderr, since stdout is for rows.
say() { printf 'oxbench: %s\n' "$*" >&2; }
die() {
  say "$*"
  exit 1
}
have() { command -v "$1" >/dev/null; }

# Prints the comment at the top of the running script, if the first argument asks for help.
offer_help() {
  case ${1:-} in
  -h | --help)
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
    exit 0
    ;;
  esac
}

default_preset() {
  if [[ $(nvidia-smi -L 2>/dev/null) != GPU* ]]; then
    echo openmp
  elif have nvcc || [[ -x ${CUDAToolkit_ROOT:-${CUDA_PATH:-/usr/local/cuda}}/bin/nvcc ]]; then
    echo cuda
  else
    say "there is a GPU but no nvcc, so this build leaves CUDA out. Install or load CUDA to use it."
    echo openmp
  fi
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
