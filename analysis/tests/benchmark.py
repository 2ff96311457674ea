"""Times 100,000 cases, 3,650 small files and 4,096 ranks: python analysis/tests/benchmark.py"""

import datetime
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import synthetic

HOSTS, DAYS = 10, 365
NODES, GPUS_PER_NODE, BURN_IN_ROWS = 1024, 4, 30
MOST_MIB = 1024
MOST_PAGE_MB = 10


def cases(count):
    """Every kind of study, filled up with dense size sweeps in all variants and data modes."""
    yield from synthetic.whole_study()
    places = [("serial", "resident"), ("openmp", "resident")]
    places += [("cuda", data) for data in ("resident", "pageable", "pinned", "pipelined")]
    kernels = (*synthetic.VECTORS, "gemm")
    for step in itertools.count():
        for kernel, type_name, variant, (backend, data) in itertools.product(
            kernels, ("f64", "f32"), ("naive", "tuned", "vendor"), places
        ):
            doublings = step * 5000 / count
            n = step + round(2 ** (doublings / 2 if kernel == "gemm" else doublings))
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


def write_acceptance(path):
    """Memory, GEMM, copies, links at two sizes, and an hour's burn-in on both sides."""
    rng, ranks = random.Random(1), NODES * GPUS_PER_NODE
    places = [
        {"host": f"node{rank // GPUS_PER_NODE}", "gpu": "Hen 100", "gpu_uuid": f"GPU-{rank:036}"}
        for rank in range(ranks)
    ]

    def replicated(kernel, backend, **fields):
        def line(place):
            own = {"time_median_s": rng.uniform(0.97, 1.03), "power_w": rng.gauss(500, 9)}
            if backend != "cuda":
                return own | {"host": place["host"], "energy_j": own["power_w"]}
            readings = {"gpu_link_width": 16.0, "gpu_clock_mhz": 1800.0, "gpu_temperature_c": 60.0}
            return dict.fromkeys(synthetic.TELEMETRY.split(), 0.0) | readings | own | place

        fields |= {"ranks": ranks, "nodes": NODES, "rank_times": list(map(line, places))}
        return synthetic.row(kernel, backend, time=1.03, scaling="replicated", **fields)

    def links(n):
        rounds = (rng.sample(range(0, ranks, GPUS_PER_NODE), NODES) for _ in range(16))
        pairs = [pair for order in rounds for pair in zip(order[::2], order[1::2])]
        for first in range(0, ranks, GPUS_PER_NODE):
            pairs += itertools.combinations(range(first, first + GPUS_PER_NODE), 2)
        made = synthetic.links(
            ranks, lambda a, b: rng.uniform(1, 1.05), n, pairs, True, nodes=NODES
        )
        for line in made["link_times"]:
            line["host"] = places[line["rank"]]["host"]
            line["peer_host"] = places[line["peer_rank"]]["host"]
            line["gpu_uuid"] = places[line["rank"]]["gpu_uuid"]
            line["peer_gpu_uuid"] = places[line["peer_rank"]]["gpu_uuid"]
        return made

    sides, kernels = ("openmp", "cuda"), ("triad", "gemm")
    rows = [replicated(kernel, backend) for kernel in kernels for backend in sides]
    rows += [replicated("triad", "cuda", data="pinned"), links(8), links(2**22)]
    for turn, backend in itertools.product(range(BURN_IN_ROWS), sides):
        when = {"repeat": turn // 2, "started": f"2026-01-01T00:{2 * turn:02}:00.000Z"}
        rows.append(replicated(kernels[turn % 2], backend, duration_s=120.0, **when))
    synthetic.write(path, rows, compression="gzip")


def check_meets_targets(folder):
    path, limits, impossible = (
        folder / name for name in ("4096-ranks.h5", "first.toml", "impossible.toml")
    )
    # A child's peak memory starts at its parent's, so the rows are made in a process of their own.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_acceptance, path).result()
    impossible.write_text("[[limit]]\nmin.gbytes_per_s = 1e9\n")
    junit = ("--junit", "verdict.xml")
    return [
        meets_target("check", path, 10, *junit, "--write-limits", limits.name),
        meets_target("check", path, 10, *junit, "--limits", limits.name),
        meets_target("check", path, 10, *junit, "--limits", impossible.name, exit_code=1),
    ]


def meets_target(command, path, most_seconds, *options, exit_code=0):
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "oxbench", command, path, *options]
    child = subprocess.Popen(arguments, cwd=path.parent, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    mib = usage.ru_maxrss / 1024
    print(
        f"{' '.join([command, path.name, *options])}: {seconds:.1f} s by the clock "
        f"({cpu_seconds:.1f} s of CPU), {mib:.0f} MiB; "
        f"the targets are {most_seconds} s and {MOST_MIB} MiB"
    )
    as_expected = os.waitstatus_to_exitcode(status) == exit_code
    return as_expected and seconds <= most_seconds and mib <= MOST_MIB


def write_cases(path, count):
    synthetic.write(path, list(itertools.islice(cases(count), count)))


def many_cases_meet_targets(folder, count, summary_seconds, report_seconds):
    path = folder / f"{count}-cases.h5"
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_cases, path, count).result()
    met = [
        meets_target("summary", path, summary_seconds),
        meets_target("report", path, report_seconds),
    ]
    page_mb = (folder / "report.html").stat().st_size / 1e6
    print(f"its page has {page_mb:.1f} MB; the target is {MOST_PAGE_MB} MB")
    return [*met, page_mb < MOST_PAGE_MB]


def main():
    with tempfile.TemporaryDirectory() as folder:
        met = [
            *check_meets_targets(Path(folder)),
            *many_cases_meet_targets(Path(folder), 10_000, 5, 30),
            *many_cases_meet_targets(Path(folder), 100_000, 25, 90),
            meets_target("summary", write_node_checks(Path(folder) / f"{HOSTS * DAYS}-files"), 20),
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
