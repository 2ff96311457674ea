#!/usr/bin/env bash
# Usage: sbatch [SBATCH OPTIONS] slurm/cpu_run.sh [DECK] [OPTIONS]    or the same with bash
# Bandwidth and GEMM on whole nodes (inputs/quick.toml); by default one rank on each.
#SBATCH --job-name=oxbench-cpu-run
#SBATCH --exclusive
#SBATCH --time=00:30:00
#SBATCH --signal=USR1@60 --open-mode=append

# sbatch runs a copy. squeue names the original, followed before Slurm 23.02 by its arguments.
script=$0
[[ -f $(dirname "$0")/job.sh ]] || script=$(squeue -hj "${SLURM_JOB_ID:?}" -o %o | sed q)
source "$(dirname "${script%" $*"}")/job.sh" || exit

begin cpu_run quick "$@"
lay_out 1
find_program openmp
unless_given_or_in_deck backend openmp
show_placement
measure "$stem.h5"
finish
