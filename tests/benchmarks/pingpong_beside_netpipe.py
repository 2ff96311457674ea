"""`pingpong` beside NetPIPE, over shared memory and over TCP. A benchmark, not a test.

NetPIPE reports the best of three trials' means, so oxbench gives the best of three passes' means.
The two run in turns, with one rank on each of the same two cores. Exits 1 if the median ratio of
their times is beyond 10 % at any size. Needs root, iproute2 and NPopenmpi (netpipe-openmpi).
Usage: python tests/benchmarks/pingpong_beside_netpipe.py [TURNS]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import h5py

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("OXBENCH_BIN_DIR", ROOT / "build/openmp/bin")).resolve()
SIZES = [8, 2**10, 2**16, 2**22]
HUGE_PAGE = 2**21
TRIAL_S = 0.1
TOLERANCE = 0.10
ROUTES = {
    "shared memory": ["mpirun", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"],
    "TCP": [ROOT / "tests/network/mpirun.sh"],
}


def launch(mpirun, *command):
    # Each private host would bind its only rank to the first core.
    cores = sorted(os.sched_getaffinity(0))
    first, second = (["-n", 1, "taskset", "-c", core, *command] for core in cores[:2])
    words = [*mpirun, "--bind-to", "none", *first, ":", *second]
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    done = subprocess.run(
        list(map(str, words)), env=os.environ | as_root, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        print(done.stdout, done.stderr, file=sys.stderr)
        sys.exit(2)


def oxbench_seconds(mpirun, size, nodes):
    """One way, and whether the row was busy."""
    case = ["--kernel", "pingpong", "--backend", "serial", "--size", size, "--repeat", 3]
    times = ["--min-time", TRIAL_S, "--max-time", TRIAL_S]
    launch(mpirun, BIN / "oxbench", "run", *case, *times, "-o", "ours.h5", "--force")
    with h5py.File("ours.h5") as file:
        assert set(file["results/nodes"][:]) == {nodes}
        rows, samples = file["samples/row"][:], file["samples/time_s"][:]
        busy = any("busy" in notes for notes in file["results/notes"].asstr()[:])
    return min(samples[rows == row].mean() for row in set(rows)) / 2, busy


def netpipe_seconds(mpirun, size, trips):
    # Huge pages speed up a copy. Where oxbench asks for them, NetPIPE gets them from glibc.
    netpipe = ["env", f"GLIBC_TUNABLES=glibc.malloc.hugetlb={int(size > HUGE_PAGE)}", "NPopenmpi"]
    launch(mpirun, *netpipe, "-l", size, "-u", size, "-p", 0, "-n", trips, "-o", "theirs.txt")
    measured, mebibits_per_s, coarse_seconds = map(float, Path("theirs.txt").read_text().split())
    seconds = 8 * size / 2**20 / mebibits_per_s
    assert measured == size and abs(seconds - coarse_seconds) <= 1e-8 + 1e-3 * seconds
    return seconds


def agrees(route, size, turns):
    mpirun, ours, theirs, busy = ROUTES[route], [], [], False
    for _ in range(turns):
        seconds, was_busy = oxbench_seconds(mpirun, size, nodes=2 if route == "TCP" else 1)
        busy |= was_busy
        ours.append(seconds)
        theirs.append(netpipe_seconds(mpirun, size, trips=max(3, round(TRIAL_S / seconds / 2))))
    ratios = [one / other for one, other in zip(ours, theirs)]
    within = abs(median(ratios) - 1) <= TOLERANCE
    print(
        f"{route:13} {size:8} {1e6 * median(ours):11.3f} {1e6 * median(theirs):11.3f} "
        f"{median(ratios):6.3f} ({min(ratios):.3f}..{max(ratios):.3f})"
        f"{' busy' * busy}{'' if within else ' MISS'}",
        flush=True,
    )
    return within


def main(turns=3):
    if not shutil.which("NPopenmpi") or len(os.sched_getaffinity(0)) < 2:
        print("This needs NPopenmpi, of Debian's netpipe-openmpi, and two cores.", file=sys.stderr)
        return 2
    print(f"{'route':13} {'bytes':>8} {'oxbench, us':>11} {'NetPIPE, us':>11}  ratio (its range)")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        results = [agrees(route, size, turns) for route in ROUTES for size in SIZES]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
