# shellcheck shell=bash disable=SC2154  # site.sh sets launcher, launcher_options and build_root
# What the job scripts share. docs/cluster.md describes them.
set -uo pipefail

slurm_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=${slurm_folder%/*}
source "$slurm_folder/gpus.sh"
source "$slurm_folder/layout.sh"

say() { printf 'oxbench: %s\n' "$*" >&2; }
die() {
  say "$*"
  exit 1
}

# Reads the script's arguments: [DECK] [OPTION...]
begin() { # NAME DEFAULT_DECK ARGUMENT...
  stem=results/$1-${SLURM_JOB_ID:-$(date +%Y%m%d-%H%M%S)-$$}
  deck=$root/inputs/$2.toml
  # Our decks name our kernels. Without one, a user's program measures its own.
  [[ -z ${OXBENCH_PROGRAM:-} ]] || deck=""
  shift 2
  if (($#)) && [[ $1 != -* ]]; then deck=$1 && shift; fi
  options=() files=() status=0
  while (($#)); do
    case $1 in
    -h | --help) sed -n '2,/^#SBATCH/s/^# //p' "$0" && exit ;;
    -o | --output) stem=${2:?$1 needs a file name} && shift ;;
    --output=*) stem=${1#*=} ;;
    --force) restarted || options+=("$1") ;;
    *) options+=("$1") ;;
    esac
    shift
  done
  stem=${stem%.h5}
  if restarted; then options+=(--resume); fi
  [[ -z $deck || -r $deck ]] || { say "cannot read the deck $deck" && exit 2; }

  set +u # module systems use unset variables
  source "$slurm_folder/site.sh"
  set -u
  # The ranks get the signal too. If this shell ended first, Slurm would not let them save.
  trap 'status=143' TERM
  trap 'status=130' INT
  count_gpus
}

restarted() { ((${SLURM_RESTART_COUNT:-0} > 0)); }

given() { # OPTION
  local word
  for word in ${options[@]+"${options[@]}"}; do
    [[ $word != "--$1" && $word != "--$1="* ]] || return 0
  done
  return 1
}

unless_given() { given "$1" || options+=("--$1" "$2"); }

# The backend `parallel` names none, and leaves the choice to the script.
in_deck() { grep -siE "^[[:space:]]*$1[[:space:]]*=" "$deck" | grep -vE '= *.parallel' >/dev/null; }

unless_given_or_in_deck() { in_deck "$1" || unless_given "$@"; }

# Sets `oxbench` to the program: the user's own, a ready one, or the preset's, built for this node if
# need be.
find_program() { # PRESET
  if [[ -n ${OXBENCH_PROGRAM:-} ]]; then
    oxbench=$OXBENCH_PROGRAM
    [[ $oxbench == /* ]] || oxbench=$PWD/$oxbench
    [[ -f $oxbench && -x $oxbench ]] || die "OXBENCH_PROGRAM: there is no program $oxbench"
    return
  fi
  local preset=${OXBENCH_PRESET:-$1} bin=${OXBENCH_BIN_DIR:-}
  local build=${OXBENCH_BUILD_DIR:-${build_root:-$root/build}/$preset}
  if [[ -z $bin && ! -e $root/scripts/build ]]; then
    bin=$root/../../bin # installed
  elif [[ -z $bin && -x $build/bin/oxbench ]] && ! command -v cmake >/dev/null; then
    bin=$build/bin
  elif [[ -z $bin ]]; then
    bin=$(OXBENCH_PRESET=$preset OXBENCH_BUILD_DIR=$build "$root/scripts/build") ||
      die "the build failed. Run scripts/setup on a login node, and check slurm/site.sh."
  fi
  oxbench=$bin/oxbench
  [[ -x $oxbench ]] || die "there is no program $oxbench"
}

# The preset for this node's GPUs. Without their vendor's tool, Slurm's variables may tell.
gpu_preset() {
  local preset
  if read -r preset _ < <(node_gpus); then
    echo "$preset"
  elif [[ -z ${CUDA_VISIBLE_DEVICES+set} && -n ${ROCR_VISIBLE_DEVICES+set} ]]; then
    echo hip
  elif [[ -z ${CUDA_VISIBLE_DEVICES+set} && -n ${ZE_AFFINITY_MASK+set} ]]; then
    echo sycl
  else
    echo cuda
  fi
}

device_backend() { "$oxbench" list | grep '^backends:' | grep -oE 'cuda|hip|sycl'; }

# Sets `backend` to the GPUs' if the job has any, and else to the CPU's.
find_program_for_job() {
  backend=openmp
  if ((gpus > 0)); then
    backend=$(gpu_preset)
  elif [[ -n ${SLURM_JOB_GPUS:-} ]]; then
    say "this job asked for no GPU, so it measures the CPU. For the GPUs, give sbatch --gpus-per-node=N"
  fi
  find_program "$backend"
  ((gpus == 0)) || backend=$(device_backend || echo "$backend")
}

show_placement() { launch "$oxbench" info || die "the ranks did not start; check slurm/site.sh"; }

require_device() { [[ $(device_backend) ]] || die "$oxbench was built without CUDA, HIP or SYCL"; }

# A line for each case would bury the verdict, so they go to a file, unless the user asked to see them.
run_into() { # FILE ARGUMENT...
  local run=(launch "$oxbench" run "${@:2}" -o "$1") rows=${1%.h5}-rows.txt code=0
  if given dry-run || given format || in_deck '(dry.run|format)'; then
    "${run[@]}"
    return
  fi
  ! given force || rm -f -- "$rows"
  mkdir -p -- "$(dirname -- "$rows")" && touch -- "$rows" || return 2
  say "measuring since $(date +%T); $rows gets a line for each case"
  "${run[@]}" >>"$rows" || code=$?
  [[ -s $rows ]] || rm -- "$rows"
  return "$code"
}

keep_result() { # FILE EXIT_CODE
  (($2 <= status)) || status=$2
  [[ ! -f $1 ]] || files+=("$1")
}

measure() { # FILE [OPTION...]
  ((status < 128)) || return 0
  local code=0
  run_into "$1" ${deck:+"$deck"} "${@:2}" ${options[@]+"${options[@]}"} || code=$?
  ((code != 2)) || exit 2
  keep_result "$1" "$code"
}

# Measures the sizes around each break-even of the first sweep, in steps of 25 %.
refine_break_even() {
  if ((status >= 128 || ${#files[@]} == 0)) || given dry-run; then return; fi
  local fine=$stem-fine coarse="so each break-even is known only to a step of the first sweep"
  local flag flags=() code=0
  find_analyze
  rm -f -- "$fine.toml"
  if ! { command -v "$analyze" >/dev/null && "$analyze" refine "$stem.h5" -o "$fine.toml"; }; then
    say "oxbench-analyze did not run here to plan a finer sweep, $coarse"
    return
  fi
  [[ -f $fine.toml ]] || return 0
  # The deck repeats the user's other options. Given again, --size would override its sizes.
  for flag in resume force; do ! given $flag || flags+=("--$flag"); done
  run_into "$fine.h5" "$fine.toml" ${flags[@]+"${flags[@]}"} || code=$?
  if ((code == 2)); then
    say "the finer sweep did not start, $coarse"
  else
    keep_result "$fine.h5" "$code"
  fi
}

find_analyze() {
  analyze=$root/build/venv/bin/oxbench-analyze
  [[ -x $analyze ]] || analyze="oxbench-analyze"
}

# Ends the log with the verdict and the report's path, and exits as the worst run did.
finish() {
  ((${#files[@]})) || exit "$status"
  find_analyze
  if ! { command -v "$analyze" >/dev/null && "$analyze" summary --answer-last "${files[@]}" &&
    "$analyze" report "${files[@]}" -o "$stem.html"; }; then
    say "the results are saved, but oxbench-analyze did not run here. For the verdict, run this where it is installed:"
    say "  oxbench-analyze summary$(printf ' %q' "${files[@]}")"
  fi
  exit "$status"
}
