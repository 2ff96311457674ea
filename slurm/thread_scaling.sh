#!/usr/bin/env bash
# Usage: sbatch [SBATCH OPTIONS] slurm/thread_scaling.sh [DECK] [OPTIONS]    or the same with bash
# One rank with 1, 2, 4 ... and all threads (inputs/thread_scaling.toml), one run for each count.
#SBATCH --job-name=oxbench-thread-scaling
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@60 --open-mode=append

# sbatch runs a copy. squeue names the original, followed before Slurm 23.02 by its arguments.
script=$0
[[ -f $(dirname "$0")/job.sh ]] || script=$(squeue -hj "${SLURM_JOB_ID:?}" -o %o | sed q)
source "$(dirname "${script%" $*"}")/job.sh" || exit

begin thread_scaling thread_scaling "$@"
! given threads || die "this script sweeps --threads itself; sbatch -c sets the largest count"
lay_out 1
find_program openmp
unless_given scaling strong
unless_given ranks all
unless_given_or_in_deck backend openmp
show_placement
most=${OMP_NUM_THREADS:-$((($(cores) - 1) / ranks_per_node + 1))}
for ((threads = 1; threads < most; threads *= 2)); do measure "$stem-$threads.h5" --threads "$threads"; done
measure "$stem-$most.h5" --threads "$most"
finish
