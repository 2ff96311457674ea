#!/usr/bin/env bash
# Usage: sbatch [SBATCH OPTIONS] slurm/backend_comparison.sh [DECK] [OPTIONS]    or the same with bash
# One deck (inputs/backends.toml) on the serial, OpenMP and, if a GPU is granted, GPU builds.
#SBATCH --job-name=oxbench-backend-comparison
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@60 --open-mode=append

# sbatch runs a copy. squeue names the original, followed before Slurm 23.02 by its arguments.
script=$0
[[ -f $(dirname "$0")/job.sh ]] || script=$(squeue -hj "${SLURM_JOB_ID:?}" -o %o | sed q)
source "$(dirname "${script%" $*"}")/job.sh" || exit

begin backend_comparison backends "$@"
! given backend || die "this script sets --backend itself"
unset OXBENCH_PRESET OXBENCH_BUILD_DIR # these name one build
lay_out 1
presets=(serial openmp "$(gpu_preset)")
if ((gpus == 0)); then
  say "this job has no GPU, so the GPU's backend is left out; sbatch --gpus-per-node=1 adds it"
  presets=(serial openmp)
fi
for preset in "${presets[@]}"; do
  find_program "$preset"
  measure "$stem-$preset.h5" --backend "$preset"
done
finish
