#!/usr/bin/env bash
# Usage: sbatch [SBATCH OPTIONS] slurm/strong_scaling.sh [DECK] [OPTIONS]    or the same with bash
# One problem on 1, 2, 4 ... and all ranks (inputs/scaling.toml); on GPUs if granted.
#SBATCH --job-name=oxbench-strong-scaling
#SBATCH --exclusive
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@60 --open-mode=append

here=$(dirname "$0") # sbatch runs a copy, and knows where the original is
[[ -f $here/job.sh ]] || here=$(dirname "$(squeue -hj "${SLURM_JOB_ID:?}" -o %o | sed q)")
source "$here/job.sh" || exit

begin strong_scaling scaling "$@"
lay_out_for_scaling
find_program_for_job
unless_given scaling strong
unless_given_or_in_deck ranks sweep
unless_given_or_in_deck backend "$backend"
show_placement
measure "$stem.h5"
finish
