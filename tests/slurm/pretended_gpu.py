"""Stands in for a program with a GPU: the real one, whose serial rows then become a GPU's.

That GPU takes a second at any size, and the CPU takes as long at the size CROSSING.
"""

import os
import subprocess
import sys

CROSSING = 150


def pretend(path):
    import h5py  # Slow to import, and most calls do without it.
    import numpy as np

    with h5py.File(path, "r+") as file:
        rows = file["results"]
        on_gpu = rows["backend"].asstr()[:] == "serial"
        rows["device"][:] = np.where(on_gpu, "gpu", "host").astype(object)
        rows["notes"][:] = ""
        for field in ("time_min_s", "time_low_s", "time_median_s", "time_high_s"):
            rows[field][:] = np.where(on_gpu, 1, rows["n"][:] / CROSSING)


def main(program, *arguments):
    if arguments == ("list",):
        print("backends: serial,openmp,cuda")
        return 0
    status = subprocess.call([program, *arguments], close_fds=False)
    ranks = (
        os.environ.get(name, "0") for name in ("SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "PMI_RANK")
    )
    if status == 0 and "-o" in arguments and set(ranks) == {"0"}:
        pretend(arguments[-1])
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
