"""What `oxbench profile` costs a program, in time and in memory. A benchmark, not a test.

It runs a loop of kernels with and without the profiler, in turns, and gives the median ratio of
neighbouring runs. Saving happens beside that loop, so its CPU time is measured apart.
Set OMP_NUM_THREADS as for a real run.
Usage: python tests/benchmarks/profile_overhead.py [TURNS]
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("OXBENCH_BIN_DIR", ROOT / "build/openmp/bin")).resolve()
PROFILE = [BIN / "oxbench", "profile", "-o", "profile", "--force", "--"]
RUN_SECONDS = 0.05


def play(*scene, prefix=()):
    words = [*prefix, BIN / "profiled", *map(str, scene)]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def kernel_seconds(calls, size, prefix=()):
    return float(play("time", calls, size, prefix=prefix))


def size_for(seconds):
    size = 1000
    for _ in range(4):
        taken = min(kernel_seconds(500, size) for _ in range(3))
        size = min(max(1, round(size * seconds / taken)), 10**8)
    return size


def print_slowdown(seconds, turns):
    size = size_for(seconds) if seconds else 1
    calls = round(RUN_SECONDS / kernel_seconds(500, size))
    pairs = [
        (kernel_seconds(calls, size), kernel_seconds(calls, size, PROFILE)) for _ in range(turns)
    ]
    plain = statistics.median(plain for plain, _ in pairs)
    low, median, high = statistics.quantiles(profiled / plain - 1 for plain, profiled in pairs)
    print(
        f"kernels of {plain * 1e6:.2f} us: {median:+.1%}, or {median * plain * 1e6:.2f} us each "
        f"(quartiles {low:+.1%} and {high:+.1%})"
    )


def print_saving(labels):
    def cpu_seconds(idle_seconds):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        play("labels", labels, idle_seconds, prefix=PROFILE)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    print(f"saving {labels} labels: {(cpu_seconds(35) - cpu_seconds(5)) / 30:.2%} of one core")


def print_memory(what, *scene):
    play(*scene, prefix=PROFILE)
    path = Path("profile/run.0.profile.h5")
    with h5py.File(path) as file:
        resident = file["process"].attrs["peak_resident_bytes"]
    print(f"{what}: {resident / 2**20:.1f} MiB resident, a file of {path.stat().st_size >> 10} KiB")


def main(turns=21):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for seconds in (0, 20e-6, 200e-6):
            print_slowdown(seconds, turns)
        for labels in (100, 2000):
            print_saving(labels)
        for count in (10**4, 3 * 10**6):
            print_memory(f"{count} calls", "time", count, 1)
            print_memory(f"{count} labels", "labels", count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
