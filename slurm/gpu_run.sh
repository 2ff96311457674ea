#!/usr/bin/env bash
# Usage: sbatch [SBATCH OPTIONS] slurm/gpu_run.sh [DECK] [OPTIONS]    or the same with bash
# Finds the size from which the GPU pays (inputs/offload.toml), with one rank for each GPU.
# A second sweep then narrows each break-even to 25 %.
# For more GPUs, or one of a type, give sbatch --gpus-per-node=[TYPE:]N, and not --gres.
#SBATCH --job-name=oxbench-gpu-run
#SBATCH --nodes=1
#SBATCH --gpus-per-node=1
#SBATCH --mincpus=4
#SBATCH --time=00:30:00
#SBATCH --signal=USR1@60 --open-mode=append

# sbatch runs a copy. squeue names the original, followed before Slurm 23.02 by its arguments.
script=$0
[[ -f $(dirname "$0")/job.sh ]] || script=$(squeue -hj "${SLURM_JOB_ID:?}" -o %o | sed q)
source "$(dirname "${script%" $*"}")/job.sh" || exit

begin gpu_run offload "$@"
((gpus > 0)) || die "there is no GPU here; slurm/cpu_run.sh measures the CPU"
lay_out "$gpus"
find_program_for_job
[[ $deck ]] || unless_given data resident,pageable,pinned,pipelined
show_placement
require_device
measure "$stem.h5"
refine_break_even
finish
