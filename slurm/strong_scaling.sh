#!/usr/bin/env bash
# Usage: sbatch [SBATCH OPTIONS] slurm/strong_scaling.sh [DECK] [OPTIONS]    or the same with bash
# One problem on 1, 2, 4 ... and all ranks (inputs/scaling.toml); on GPUs if granted.
#SBATCH --job-name=oxbench-strong-scaling
#SBATCH --exclusive
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@60 --open-mode=append

# sbatch runs a copy. squeue names the original, followed before Slurm 23.02 by its arguments.
script=$0
[[ -f $(dirname "$0")/job.sh ]] || script=$(squeue -hj "${SLURM_JOB_ID:?}" -o %o | sed q)
source "$(dirname "${script%" $*"}")/job.sh" || exit

begin strong_scaling scaling "$@"
lay_out_for_scaling
find_program_for_job
unless_given scaling strong
unless_given_or_in_deck ranks sweep
unless_given_or_in_deck backend "$backend"
show_placement
measure "$stem.h5"
finish
