# shellcheck shell=bash disable=SC2034  # job.sh reads these
# All that a site may have to change. Every job script reads this file when it starts.
# A partition or an account goes to sbatch: -p and -A, or SBATCH_PARTITION and SBATCH_ACCOUNT.

# Modules: the same ones as when you ran scripts/setup.
# module load gcc cmake openmpi hdf5 hwloc openblas cuda python

# What starts the ranks in a job: srun, or an mpirun by its name or path. Outside Slurm, srun
# stands for mpirun.
# Prefer srun, which passes on the warning before the time limit to every rank.
launcher=${OXBENCH_LAUNCHER:-srun}

# More options for the launcher, such as (--mpi=pmi2). Where Slurm has no default, srun gets
# --mpi=pmix by itself, or --mpi=pmi2 if the mpirun on the path is MPICH's.
launcher_options=()

# Each preset is built in a folder under this one, which all nodes must see. Empty means build/ in
# the checkout. Give each kind of node its own, for example "$HOME/oxbench-$SLURM_JOB_PARTITION".
build_root=
