# shellcheck shell=bash
# The environment in which tests run.

# A container's only user is root, for whom mpirun wants this said twice.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# The tests start MPI and Python a thousand times. They stay on this node, so Open MPI need not look
# for a fabric; and Python should compile NumPy and Matplotlib once, also in a container.
export OMPI_MCA_pml=${OMPI_MCA_pml:-ob1}
unset PYTHONDONTWRITEBYTECODE
