#!/usr/bin/env bash
# Usage: sbatch [SBATCH OPTIONS] slurm/backend_comparison.sh [DECK] [OPTIONS]    or the same with bash
# One deck (inputs/backends.toml) on the serial, OpenMP and, if a GPU is granted, CUDA builds.
#SBATCH --job-name=oxbench-backend-comparison
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@60 --open-mode=append

here=$(dirname "$0") # sbatch runs a copy, and knows where the original is
[[ -f $here/job.sh ]] || here=$(dirname "$(squeue -hj "${SLURM_JOB_ID:?}" -o %o | sed q)")
source "$here/job.sh" || exit

begin backend_comparison backends "$@"
! given backend || die "this script sets --backend itself"
unset OXBENCH_PRESET OXBENCH_BUILD_DIR # these name one build
lay_out 1
presets=(serial openmp cuda)
if ((gpus == 0)); then
  say "this job has no GPU, so CUDA is left out; sbatch --gpus-per-node=1 adds it"
  presets=(serial openmp)
fi
for preset in "${presets[@]}"; do
  find_program "$preset"
  measure "$stem-$preset.h5" --backend "$preset"
done
finish
