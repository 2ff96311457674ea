#!/usr/bin/env bash
# Usage: sbatch [SBATCH OPTIONS] slurm/node_check.sh [DECK] [OPTIONS]    or the same with bash
# Finds slow nodes and GPUs (inputs/node_check.toml), with one rank for each GPU or node.
#SBATCH --job-name=oxbench-node-check
#SBATCH --exclusive
#SBATCH --time=00:30:00
#SBATCH --signal=USR1@60 --open-mode=append

# sbatch runs a copy. squeue names the original, followed before Slurm 23.02 by its arguments.
script=$0
[[ -f $(dirname "$0")/job.sh ]] || script=$(squeue -hj "${SLURM_JOB_ID:?}" -o %o | sed q)
source "$(dirname "${script%" $*"}")/job.sh" || exit

begin node_check node_check "$@"
lay_out $((gpus > 0 ? gpus : 1))
find_program_for_job
unless_given scaling replicated
[[ $deck ]] || given max-time || unless_given min-time 2
((gpus == 0)) || backend=openmp,$backend
unless_given_or_in_deck backend "$backend"
show_placement
((gpus == 0)) || require_device
measure "$stem.h5"
finish
