#!/usr/bin/env bash
# Usage: sbatch -N NODES slurm/acceptance.sh [DECK] [OPTIONS]    or the same with bash
# Accepts whole nodes with all their GPUs: speeds (DECK, or inputs/node_check.toml), links and a
# burn-in. It ends with the verdict, and exits 0 only if every part was judged sound.
#   --limits FILE  limits; other speeds are judged against their peers and their own hardware
#   --strict       also fail results that other work on a node disturbed
#   --duration T   the burn-in's length (10m). Give sbatch a --time that is half an hour longer
#   -o FOLDER      where the results, the verdict and the report go (results/acceptance-JOB)
# Of `oxbench run` it takes --size (not for the links), --min-time, --max-time and --repeat (not for
# the burn-in), --threads, --mpi-buffers, --timeout, --seed, --label, --resume and --force.
#SBATCH --job-name=oxbench-acceptance
#SBATCH --exclusive
#SBATCH --time=00:45:00
#SBATCH --signal=USR1@60 --open-mode=append

# sbatch runs a copy. squeue names the original, followed before Slurm 23.02 by its arguments.
script=$0
[[ -f $(dirname "$0")/job.sh ]] || script=$(squeue -hj "${SLURM_JOB_ID:?}" -o %o | sed q)
source "$(dirname "${script%" $*"}")/job.sh" || exit

refuse() {
  say "$*"
  exit 2
}

# Leaves in `options` those that every part takes.
sort_options() {
  speeds=(--scaling replicated) links=() burn_in=() judging=(--no-skips) options=()
  local name value
  while (($#)); do
    name=${1%%=*} value=${1#*=}
    case $1 in
    --resume | --force) options+=("$1") && shift && continue ;;
    --strict) judging+=("$1") && shift && continue ;;
    *=*) shift ;;
    *) value=${2-} && shift && shift ;;
    esac
    case $name in
    --limits) judging+=("$name" "$value") ;;
    --size) speeds+=("$name" "$value") burn_in+=("$name" "$value") ;;
    --min-time | --max-time | --repeat) speeds+=("$name" "$value") links+=("$name" "$value") ;;
    --threads | --mpi-buffers | --timeout | --seed | --label) options+=("$name" "$value") ;;
    --duration)
      [[ $value =~ ^[0.]*[1-9] ]] || refuse "--duration is '$value'; give a time such as 90s or 8h"
      burn_in+=("$name" "$value")
      ;;
    *) refuse "acceptance.sh does not take $name; --help lists its options" ;;
    esac
    [[ $value ]] || refuse "$name needs a value"
  done
}

# A whole node comes with its GPUs, but srun passes them on only if it is asked to.
take_unasked_gpus() {
  ((gpus == 0 && ${SLURM_GPUS_ON_NODE:-0} > 0)) || return 0
  gpus=$SLURM_GPUS_ON_NODE
  export SLURM_GPUS_PER_NODE=$gpus
}

# Lines of a node and its number of GPUs: as Slurm has it, and as the driver does.
gpus_of_nodes() {
  local listed node resources
  if in_slurm; then
    listed=$(sinfo -haN -n "$SLURM_JOB_NODELIST" -o '%N %G') || return
    while read -r node resources; do
      echo "$node $(gpus_in "$(tr , '\n' <<<"$resources" | grep '^gpu' | cut -d '(' -f1)")"
    done <<<"$listed"
  fi
  # shellcheck disable=SC2016  # each node expands this
  launch env -u ROCR_VISIBLE_DEVICES -u ZE_AFFINITY_MASK bash -c \
    'source "$0"; read -r _ count < <(node_gpus); echo "$(uname -n) ${count:-0}"' "$slurm_folder/gpus.sh"
}

require_every_gpu() {
  local counts more
  counts=$(gpus_of_nodes) || die "the nodes did not say which GPUs they have; check slurm/site.sh"
  more=$(awk -v gpus="$gpus" '$2 > gpus { print $1 " has " $2 }' <<<"$counts" | sort -u | paste -sd ,)
  [[ -z $more ]] || die "this job has $gpus GPUs on each node, but ${more//,/, }." \
    "Give it all of them (sbatch --gpus-per-node=N), and each kind of node a job of its own."
}

# Ranks share a GPU without complaint, as they would on a node that has lost one.
require_a_rank_on_every_gpu() { # PLACEMENT
  local used
  used=$(sed '1,/^placement/d; s/([A-Z_]*=.*//' <<<"$1" | grep -oE 'GPU-\S+' | sort -u | grep -c .)
  ((used >= nodes * gpus)) ||
    die "the ranks have $used of the job's $((nodes * gpus)) GPUs; see the placement above"
}

measure_links() {
  local over=$backend
  if ((nodes == 1 && gpus > 1)); then
    over=${backend#openmp,}
  elif ((nodes == 1)); then
    say "one node with at most one GPU has no links to measure"
    return
  fi
  deck=$root/inputs/links.toml measure "$stem/links.h5" --backend "$over" ${links[@]+"${links[@]}"}
}

no_verdict() { # REASON
  rm -f "$stem/verdict.xml"
  say "NO VERDICT: $*"
  exit $((status > 0 ? status : 1))
}

give_verdict() {
  local rest verdict code=0
  rest="The same command with -o $(printf %q "$stem") --resume measures the rest."
  ((${#files[@]})) || no_verdict "nothing was measured"
  verdict=$("$analyze" check "${files[@]}" "${judging[@]}" --junit "$stem/verdict.xml") || code=$?
  # A fault stands whatever happened next. But a part that never started has no file to judge.
  if [[ $verdict != FAIL:* ]]; then
    ((status < 128)) || no_verdict "the job was interrupted, or a rank crashed. $rest"
    ((status == 0)) || no_verdict "a part broke off; its error is above. $rest"
  fi
  [[ $verdict ]] || no_verdict "the results are in $stem, but oxbench-analyze did not judge them"
  # An interrupted job has no time for the report.
  if ((status < 128)) && ! "$analyze" report "${files[@]}" -o "$stem/report.html"; then
    say "oxbench-analyze wrote no report"
    code=1
  fi
  tee "$stem/verdict.txt" <<<"$verdict"
  [[ ! -f $stem/report.html ]] || say "the report is in $stem/report.html"
  exit $((status < 128 ? code : status))
}

begin acceptance node_check "$@"
deck=${deck:-$root/inputs/node_check.toml}
sort_options ${options[@]+"${options[@]}"}
find_analyze
"$analyze" check "$stem" "${judging[@]}" --dry-run || {
  status=$(($? == 2 ? 2 : 1))
  say "nothing was measured: the verdict needs oxbench-analyze (see scripts/setup) and a valid limits file"
  exit "$status"
}

nodes=${SLURM_JOB_NUM_NODES:-1}
take_unasked_gpus
lay_out $((gpus > 0 ? gpus : 1))
require_every_gpu
find_program_for_job
placement=$(show_placement) || exit
echo "$placement"
if ((gpus > 0)); then
  backend=openmp,$backend
  require_device
  require_a_rank_on_every_gpu "$placement"
fi
burn_in+=(--backend "$backend")
# A wrong --duration should not show only after the other parts.
launch "$oxbench" run "$root/inputs/burn_in.toml" "${burn_in[@]}" --dry-run >/dev/null || exit

if given resume || given force; then rm -f "$stem"/{verdict.txt,verdict.xml,report.html}; fi
measure "$stem/speeds.h5" --backend "$backend" "${speeds[@]}"
measure_links
deck=$root/inputs/burn_in.toml measure "$stem/burn_in.h5" "${burn_in[@]}"
give_verdict
