#!/usr/bin/env bash
# Usage: sbatch [SBATCH OPTIONS] slurm/thread_scaling.sh [DECK] [OPTIONS]    or the same with bash
# One rank with 1, 2, 4 ... and all threads (inputs/scaling.toml), one run for each count.
#SBATCH --job-name=oxbench-thread-scaling
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@60 --open-mode=append

here=$(dirname "$0") # sbatch runs a copy, and knows where the original is
[[ -f $here/job.sh ]] || here=$(dirname "$(squeue -hj "${SLURM_JOB_ID:?}" -o %o | sed q)")
source "$here/job.sh" || exit

begin thread_scaling scaling "$@"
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
