"""The CPU's GEMM beside MKL and oneDNN, as PyTorch calls them. A benchmark, not a test.

The two take turns on all the cores, with the same shapes, threads and huge pages. Each line of CSV
has the median rates of a shape, and the geometric mean of its turns' ratios. In bf16, oneDNN
writes C in bf16, and oxbench in f32.
Usage: python tests/benchmarks/gemm_beside_pytorch.py [TURNS [MxNxK,...]] > ratios.csv
"""

import json
import mmap
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("OXBENCH_BIN_DIR", ROOT / "build/openmp/bin")).resolve()
CORES = os.sched_getaffinity(0)
ENVIRONMENT = dict(os.environ)
os.environ["OMP_PROC_BIND"] = "true"  # OpenMP reads it while PyTorch is imported

import torch  # noqa: E402

SECONDS = 0.06
SQUARES = [(n, n, n) for n in (256, 384, 600, 1024, 1501, 2048, 3000, 4096)]
SKINNY = [
    *[(2, 9000, 3000), (9000, 2, 3000), (9000, 3000, 2)],
    *[(40, 20000, 1500), (20000, 40, 1500), (8000, 1500, 40)],
    *[(9, 30, 90000), (90000, 30, 9), (9, 90000, 30)],
]
STUDIES = {
    "f64": (torch.float64, "MKL", SQUARES + SKINNY),
    "f32": (torch.float32, "MKL", SQUARES + SKINNY),
    "bf16": (torch.bfloat16, "oneDNN", SQUARES[3::2]),
    "i8": (torch.int8, "oneDNN", SQUARES[3::2]),
}


def oxbench_rates(kind, shapes):
    sizes = ",".join("x".join(map(str, shape)) for shape in shapes)
    case = ["--kernel", "gemm", "--backend", "openmp", "--type", kind, "--size", sizes]
    times = ["--min-time", str(SECONDS), "--max-time", str(SECONDS)]
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output(
            [BIN / "oxbench", "run", *case, *times, "--format", "json", "-o", f"{folder}/rows.h5"],
            env=ENVIRONMENT,
            preexec_fn=lambda: os.sched_setaffinity(0, CORES),
            stderr=subprocess.DEVNULL,
        )
    rows = map(json.loads, printed.splitlines())
    return {(row["m"], row["n"], row["k"]): row["gflops"] for row in rows}


def matrix(rows, columns, dtype):
    """Column-major, so PyTorch sees its transpose. All threads fill an outer product."""
    memory = mmap.mmap(-1, rows * columns * dtype.itemsize, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    memory.madvise(mmap.MADV_HUGEPAGE)
    values = torch.frombuffer(memory, dtype=dtype).view(columns, rows)
    scale = 1 if dtype.is_floating_point else 11
    across, down = scale * torch.rand(columns), scale * (2 * torch.rand(rows) - 1)
    return torch.outer(across.to(dtype), down.to(dtype), out=values)


def pytorch_rate(dtype, m, n, k):
    multiply, sums = (torch._int_mm, torch.int32) if dtype == torch.int8 else (torch.mm, dtype)
    a, b, c = matrix(m, k, dtype), matrix(k, n, dtype), matrix(m, n, sums)
    multiply(b, a, out=c)
    times = []
    while sum(times) < SECONDS:
        start = time.perf_counter()
        multiply(b, a, out=c)
        times.append(time.perf_counter() - start)
    return 2e-9 * m * n * k / median(times)


def main():
    turns = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    sizes = sys.argv[2].split(",") if len(sys.argv) > 2 else []
    given = [tuple(map(int, size.split("x"))) for size in sizes]
    torch.set_num_threads(len(CORES))
    print("type,peer,m,n,k,gflops,peer_gflops,ratio")
    for kind, (dtype, peer, usual) in STUDIES.items():
        shapes = given or usual
        pairs = {shape: [] for shape in shapes}
        for _ in range(turns):
            for shape, rate in oxbench_rates(kind, shapes).items():
                pairs[shape].append((rate, pytorch_rate(dtype, *shape)))
        for shape, rates in pairs.items():
            medians = (f"{median(side):.1f}" for side in zip(*rates))
            ratio = geometric_mean(ours / theirs for ours, theirs in rates)
            print(kind, peer, *shape, *medians, f"{ratio:.3f}", sep=",", flush=True)


if __name__ == "__main__":
    main()
