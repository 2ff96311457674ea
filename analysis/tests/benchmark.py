"""Times 10,000 cases in one file, and 3,650 small files: python analysis/tests/benchmark.py"""

import datetime
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import synthetic

CASES = 10_000
HOSTS, DAYS = 10, 365
MOST_MIB = 1024


def cases():
    """Every kind of study, filled up with dense size sweeps in all variants and data modes."""
    yield from synthetic.whole_study()
    places = [("serial", "resident"), ("openmp", "resident")]
    places += [("cuda", data) for data in ("resident", "pageable", "pinned", "pipelined")]
    kernels = (*synthetic.VECTORS, "gemm")
    for step in itertools.count():
        for kernel, type_name, variant, (backend, data) in itertools.product(
            kernels, ("f64", "f32"), ("naive", "tuned", "vendor"), places
        ):
            n = step + round(2 ** (step / (4 if kernel == "gemm" else 2)))
            yield synthetic.modelled(kernel, backend, n, type=type_name, variant=variant, data=data)


def write_node_checks(folder):
    """A file for each host and day, with as many facts as a real one has."""
    rng = random.Random(1)
    facts = {f"fact{index}": "text" for index in range(12)}
    for day, host in itertools.product(range(DAYS), (f"node{index}" for index in range(HOSTS))):
        started = str(datetime.date(2026, 1, 1) + datetime.timedelta(day))
        rows = []
        for kernel in ("triad", "gemm"):
            seconds = rng.gauss(1, 0.02)
            own = [{"host": host, "time_median_s": seconds}]
            fields = {"scaling": "replicated", "repeat": 0, "started": started, "rank_times": own}
            rows.append(synthetic.row(kernel, time=seconds, **fields))
        synthetic.write(folder / started / f"{host}.h5", rows, build=facts, machine={"host": host})
    return folder


def meets_target(command, path, most_seconds):
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "oxbench", command, path]
    child = subprocess.Popen(arguments, cwd=path.parent, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    mib = usage.ru_maxrss / 1024
    print(
        f"{command} {path.name}: {seconds:.1f} s by the clock ({cpu_seconds:.1f} s of CPU), "
        f"{mib:.0f} MiB; the targets are {most_seconds} s and {MOST_MIB} MiB"
    )
    return status == 0 and seconds <= most_seconds and mib <= MOST_MIB


def main():
    with tempfile.TemporaryDirectory() as folder:
        many = list(itertools.islice(cases(), CASES))
        path = synthetic.write(Path(folder) / f"{CASES}-cases.h5", many)
        met = [
            meets_target("summary", path, 5),
            meets_target("report", path, 30),
            meets_target("summary", write_node_checks(Path(folder) / f"{HOSTS * DAYS}-files"), 20),
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
