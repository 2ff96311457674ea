"""Times the summary and the report of 10,000 cases: python analysis/tests/benchmark.py"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import synthetic

CASES = 10_000
MOST_SECONDS = {"summary": 5, "report": 30}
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


def main():
    met = True
    with tempfile.TemporaryDirectory() as folder:
        path = synthetic.write(Path(folder) / "many.h5", list(itertools.islice(cases(), CASES)))
        for command, most_seconds in MOST_SECONDS.items():
            start = time.perf_counter()
            arguments = [sys.executable, "-m", "oxbench", command, path]
            child = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            seconds, mib = time.perf_counter() - start, usage.ru_maxrss / 1024
            print(
                f"{command}: {seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), "
                f"{mib:.0f} MiB; the targets are {most_seconds} s and {MOST_MIB} MiB"
            )
            met = met and status == 0 and seconds <= most_seconds and mib <= MOST_MIB
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
