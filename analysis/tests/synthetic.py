"""Writes results files, as docs/file-format.md describes them, from timings with known answers."""

import itertools
import math
from datetime import datetime, timedelta
from pathlib import Path

import h5py
import numpy as np

from oxbench.results.reading import ResultsFile
from oxbench.results.rows import LinkTime, RankTime, Row
from oxbench.results.systems import System

TEXT = (
    "kernel backend variant type data launch scaling placement size implementation mpi_buffers "
    "status message notes device kind"
)
INTEGERS = "m n k threads ranks nodes samples"
DOUBLES = (
    "parameter flops bytes upload_bytes download_bytes memory_bytes time_min_s time_median_s "
    "time_low_s time_high_s gflops gbytes_per_s ns_per_step upload_s compute_s download_s "
    "communication_s gpu_clock_mhz error checksum"
)
RANK_TIME = {
    "row": 0, "rank": 0, "host": "node1", "cpu": "Ox 9000", "gpu": "", "gpu_uuid": "",
    "status": "ok", "time_median_s": math.nan, "gpu_link_width": math.nan,
    "gpu_clock_mhz": math.nan, "gpu_temperature_c": math.nan,
}  # fmt: skip
TELEMETRY = (
    "power_w energy_j gpu_throttled gpu_ecc_errors gpu_ecc_corrected gpu_link_generation "
    "gpu_link_replays gpu_thermal_slowdown gpu_hardware_slowdown gpu_remapped_rows"
)
# Older files lack these, so they are written only if a row has them.
LATER_DOUBLES = (
    "latency_s duration_s sampled_s moduli relative_error gpu_temperature_c gpu_link_width "
    "input_bytes output_bytes launches " + TELEMETRY
)
LINK_TIME = {
    "row": 0, "rank": 0, "host": "", "gpu_uuid": "", "peer_rank": 0, "peer_host": "",
    "peer_gpu_uuid": "", "status": "ok", "latency_s": math.nan, "gbytes_per_s": math.nan,
}  # fmt: skip
HOST = {
    "host": "node1", "cpu": "Ox 9000", "ranks": 1, "cpu_sockets": 1, "cpu_cores": 8,
    "cpu_threads": 16, "numa_nodes": 1, "cpu_max_clock_mhz": 3000.0, "memory_bytes": 2.0**38,
    "job_cores": 8, "job_memory_bytes": 2.0**38, "gpu_count": 0,
}  # fmt: skip
GPU = {
    "host": "node1", "gpu_uuid": "", "gpu": "Hen 100", "gpu_multiprocessors": 100,
    "gpu_memory_bytes": 2.0**36, "gpu_ecc_errors": 0.0, "gpu_ecc_corrected": 0.0,
    "gpu_remapped_rows": 0.0,
}  # fmt: skip
BUILD = {"version": "1.0", "commit": "abc", "compiler": "g++ 12", "backends": "serial,openmp,cuda"}
MACHINE = {
    "host": "node1", "cpu": "Ox 9000", "cpu_cores": 8, "cpu_sockets": 1, "gpu": "NVIDIA Hen 100",
    "cpu_l1_bytes": 2**15, "cpu_l2_bytes": 2**20, "cpu_l3_bytes": 2**25, "gpu_l2_bytes": 50 * 2**20,
    "gpu_multiprocessors": 100, "gpu_f64_lanes": 64, "gpu_f32_lanes": 128,
    "gpu_max_clock_mhz": 2000, "gpu_nominal_gbytes_per_s": 2500,
}  # fmt: skip
# Per element: flops, and arrays moved, uploaded and downloaded.
VECTORS = {"copy": (0, 2, 1, 1), "triad": (2, 3, 2, 1), "daxpy": (2, 3, 2, 1), "dot": (2, 2, 2, 0)}
KINDS = dict.fromkeys(VECTORS, "vector") | {"gemm": "matrix", "invert": "matrix"}
KINDS |= dict.fromkeys(("peak", "intensity", "ilp", "concurrency", "branch", "latency"), "probe")
KINDS["clock"] = "probe"


def row(kernel="daxpy", backend="openmp", n=1024, time=1e-3, noise=0.01, **fields):
    """A row whose interval is `noise` either side of `time`; with noise=None it has none."""
    element = 8 if fields.get("type", "f64") == "f64" else 4
    if kernel == "gemm":
        m, k = fields.get("m", n), fields.get("k", n)
        flops, moved, up, down = 2 * m * n * k, m * k + k * n + m * n, m * k + k * n, m * n
    else:
        m = k = 1
        flops, moved, up, down = (n * each for each in VECTORS.get(kernel, (2, 0, 0, 0)))
    made = dict.fromkeys(TEXT.split(), "") | dict.fromkeys(DOUBLES.split(), math.nan)
    made.update(
        kernel=kernel, backend=backend, variant="tuned", type="f64", data="resident",
        launch="fenced", scaling="strong", placement="packed", size=str(n), status="ok",
        m=m, n=n, k=k, threads=8 if backend == "openmp" else 1, ranks=1, nodes=1, samples=20,
        flops=flops, bytes=moved * element, time_median_s=time,
        kind=KINDS.get(kernel, "vector"), device="gpu" if backend == "cuda" else "host",
    )  # fmt: skip
    if noise is not None:
        made.update(time_low_s=time * (1 - noise), time_high_s=time * (1 + noise))
    if fields.get("data", "resident") != "resident":
        made.update(upload_bytes=up * element, download_bytes=max(down, 1) * element)
    made.update(fields)
    if made["status"] != "ok":
        made.update(time_median_s=math.nan, time_low_s=math.nan, time_high_s=math.nan)
    return made


def passes(times, *names, **fields):
    """The rows of one case under --repeat."""
    return [row(*names, time=time, repeat=index, **fields) for index, time in enumerate(times)]


def in_memory(rows):
    """The system of these rows, without the time that a file takes."""

    def record(kind, made):
        return kind(**{name: made[name] for name in kind._fields if name in made})

    def convert(made):
        own = enumerate(made.get("rank_times", ()))
        times = tuple(record(RankTime, RANK_TIME | {"rank": rank} | time) for rank, time in own)
        each_link = tuple(record(LinkTime, LINK_TIME | own) for own in made.get("link_times", ()))
        return record(Row, made | {"rank_times": times, "link_times": each_link})

    provenance = {"build": {}, "machine": {}, "run": {}, "environment": {}}
    return System("", [ResultsFile(Path(), {}, list(map(convert, rows)), provenance, "")])


def sampled(rng, time, sigma, **fields):
    """A row from 15 noisy samples, with the order-statistic interval of their median."""
    samples = np.sort(time * np.exp(sigma * rng.standard_normal(15)))
    return row(time=samples[7], time_low_s=samples[3], time_high_s=samples[11], **fields)


def network(kernel, n, latency, backend="openmp", **fields):
    """A row of `pingpong`, `allreduce` or `links`, whose messages have n bytes."""
    ways = 1 if kernel == "allreduce" else 2
    usual = {"ranks": 2, "nodes": 2, "threads": 1, "mpi_buffers": "host", "latency_s": latency}
    fields = usual | {"kind": "network", "flops": 0, "bytes": ways * n} | fields
    return row(kernel, backend, n, ways * latency, **fields)


def links(count, latency, n=2**20, pairs=None, gpus=False, **fields):
    """Links between `count` nodes, or GPUs of one node. A latency(a, b) of NaN fails that link."""

    def end(prefix, rank):
        host, uuid = ("node0", f"GPU-{rank}") if gpus else (f"node{rank}", "")
        return {f"{prefix}rank": rank, f"{prefix}host": host, f"{prefix}gpu_uuid": uuid}

    lines = []
    for a, b in pairs or itertools.combinations(range(count), 2):
        time = float(latency(a, b))
        status = "ok" if time > 0 else "failed"
        result = {"status": status, "latency_s": time, "gbytes_per_s": n / time / 1e9}
        lines.append(end("", a) | end("peer_", b) | result)
    middle = np.nanmedian([line["latency_s"] for line in lines])
    fields = {"ranks": count, "nodes": 1 if gpus else count, "link_times": lines} | fields
    return network("links", n, middle, "cuda" if gpus else "openmp", **fields)


def message_study():
    """Links with a latency in seconds and a bandwidth in bytes per second."""
    routes = (
        ("openmp", "host", 1, 4e-7, 1e10),
        ("openmp", "host", 2, 2e-6, 2.5e10),
        ("cuda", "pinned", 2, 2e-5, 1e10),
    )
    return [
        network(kernel, n, latency + n / rate, backend, mpi_buffers=buffers, nodes=nodes)
        for kernel in ("pingpong", "allreduce")
        for backend, buffers, nodes, latency, rate in routes
        for n in (2**power for power in range(3, 28, 2))
    ]


def after(seconds):
    return (datetime(2026, 3, 1) + timedelta(seconds=seconds)).isoformat("T", "milliseconds") + "Z"


def burn_in(ranks, turns=10, each=lambda rank, turn: {}):
    """Turns of two minutes: triad on the hosts, beside GEMM and triad in turn on four GPUs a node.

    `each` gives the fields of a GPU's line that differ from a healthy one's.
    """
    rows = []
    for turn in range(turns):
        on_hosts = [{"host": f"node{rank // 4}", "time_median_s": 1.0} for rank in range(ranks)]
        healthy = {
            "gpu_temperature_c": 60.0,
            "power_w": 500.0,
            "gpu_throttled": 0.0,
            "gpu_ecc_errors": 0.0,
        }
        on_gpus = [
            own | healthy | {"gpu_uuid": f"GPU-{rank}"} | each(rank, turn)
            for rank, own in enumerate(on_hosts)
        ]
        fields = {
            "scaling": "replicated", "ranks": ranks, "nodes": math.ceil(ranks / 4),
            "duration_s": 120.0, "started": after(120 * turn),
        }  # fmt: skip
        slowest = max(own["time_median_s"] for own in on_gpus)
        kernel, n = ("triad", 10**9) if turn % 2 else ("gemm", 10**4)
        rows += [
            row("triad", n=10**9, time=1.0, repeat=turn, rank_times=on_hosts, **fields),
            row(kernel, "cuda", n, slowest, repeat=turn // 2, rank_times=on_gpus, **fields),
        ]
    return rows


def _write_table(file, table, examples, lines, compression):
    for name, example in examples.items():
        dtype = h5py.string_dtype() if isinstance(example, str) else type(example)
        values = np.array([line.get(name, example) for line in lines], dtype)
        file.create_dataset(f"{table}/{name}", data=values, compression=compression)


def _later(names, lines):
    return {name: math.nan for name in names.split() if any(name in line for line in lines)}


def write(
    path,
    rows,
    label="",
    build=(),
    machine=(),
    version=1,
    run=(),
    compression=None,
    hosts=(),
    gpus=(),
    plan=(),
    environment=(),
):
    """`hosts` and `gpus` have what differs from HOST and GPU, and `plan` a 0 or 1 for each case."""
    path.parent.mkdir(parents=True, exist_ok=True)
    ranks = [
        RANK_TIME | {"row": index, "rank": rank} | own
        for index, made in enumerate(rows)
        for rank, own in enumerate(made.get("rank_times", ()))
    ]
    with h5py.File(path, "w") as file:
        file.attrs.update(format="oxbench-results", format_version=version)
        for names, dtype in ((TEXT, h5py.string_dtype()), (INTEGERS, "i8"), (DOUBLES, "f8")):
            for name in names.split():
                file[f"results/{name}"] = np.array([made[name] for made in rows], dtype)
        if any("repeat" in made for made in rows):
            file["results/repeat"] = np.array([made.get("repeat", 0) for made in rows], "i8")
            times = [made.get("started", "") for made in rows]
            file["results/started"] = np.array(times, h5py.string_dtype())
        _write_table(file, "results", _later(LATER_DOUBLES, rows), rows, None)
        if any("options" in made for made in rows):
            _write_table(file, "results", {"options": "", "options_key": ""}, rows, None)
        _write_table(
            file, "rank_times", RANK_TIME | _later(f"{TELEMETRY} busy", ranks), ranks, compression
        )
        each_link = [
            own | {"row": index}
            for index, made in enumerate(rows)
            for own in made.get("link_times", ())
        ]
        if each_link:
            _write_table(file, "link_times", LINK_TIME, each_link, compression)
        for table, usual, lines in (
            ("hosts", HOST, hosts),
            ("gpus", GPU, gpus),
            ("plan", {"case": "", "done": 0}, [{"done": done} for done in plan]),
        ):
            if lines:
                _write_table(file, table, usual, lines, compression)
        file["samples/row"], file["samples/time_s"] = np.arange(len(rows)), np.ones(len(rows))
        for name in ("rank", "threads"):
            file[f"ranks/{name}"] = [0]
        for name in ("host", "cores", "cpu", "gpu", "gpu_uuid"):
            file[f"ranks/{name}"] = np.array([""], h5py.string_dtype())
        file["deck"] = 'kernel = "daxpy"\n'
        file.create_group("provenance/build").attrs.update(BUILD | dict(build))
        file.create_group("provenance/machine").attrs.update(MACHINE | dict(machine))
        file.create_group("provenance/run").attrs.update(dict(run), label=label, seed=1)
        file.create_group("provenance/environment").attrs.update(dict(environment))
    return path


# Launch cost in seconds, bytes per second, and f64 flops per second; f32 has twice the flops.
MODEL = {"serial": (2e-8, 1e10, 5e10), "openmp": (2e-6, 1e11, 4e11), "cuda": (1e-5, 2e12, 2e13)}
LINK = {"pageable": 1e10, "pinned": 5e10}


def modelled(kernel, backend, n, slowdown=1, **fields):
    """A row from a machine that follows MODEL and LINK exactly."""
    made = row(kernel, backend, n, **fields)
    launch, bandwidth, peak = MODEL[backend]
    peak *= 1 if made["type"] == "f64" else 2
    time = launch + slowdown * max(made["bytes"] / bandwidth, made["flops"] / peak)
    if made["data"] != "resident":
        link = LINK.get(made["data"], LINK["pinned"])
        up, down = (5e-6 + made[way] / link for way in ("upload_bytes", "download_bytes"))
        if made["data"] != "pipelined":
            fields |= {"upload_s": up, "compute_s": time, "download_s": down}
        time = up + time + down if made["data"] != "pipelined" else 2e-5 + max(up, time, down)
    if kernel in VECTORS and made["bytes"] < 2**26:
        fields["notes"] = "in-cache"
    return row(kernel, backend, n, time, **fields)


def offload_study(kernels=("daxpy", "dot", "gemm"), types=("f64",)):
    return [
        modelled(kernel, backend, 2**power, type=type_name, data=data)
        for kernel in kernels
        for type_name in types
        for power in (range(2, 14) if kernel == "gemm" else range(4, 29, 2))
        for backend in MODEL
        for data in ("resident", *LINK, "pipelined")
        if backend == "cuda" or data == "resident"
    ]


def probe_study():
    rows = []
    for backend, lanes, load_ns in (("openmp", 8, 1.0), ("cuda", 2**14, 20.0)):
        _, bandwidth, peak = MODEL[backend]

        def probe(kernel, flops_per_s=1e9, backend=backend, **fields):
            rows.append(row(kernel, backend, 10**9, 2e9 / flops_per_s, **fields))

        for type_name, rate in (("f64", peak), ("f32", 2 * peak)):
            probe("peak", rate, type=type_name, gpu_clock_mhz=1750)
            probe(
                "peak", rate / (4 if backend == "openmp" else 1), type=type_name, variant="scalar"
            )
        for step in (2**power for power in range(10)):
            moved = 2e9 * 8 / step
            probe("intensity", min(peak, bandwidth * step / 8), parameter=step, bytes=moved)
        for step in (1, 2, 4, 8, 16, 32):
            probe("ilp", 1e9 * min(step, 8), parameter=step)
            probe("branch", parameter=step, variant="sorted", ns_per_step=1.0)
            probe("branch", parameter=step, variant="shuffled", ns_per_step=min(step, lanes))
        for step in (2**power for power in range(18)):
            probe("concurrency", peak * min(step / lanes, 1), parameter=step)
            probe("latency", parameter=step * 4096, ns_per_step=load_ns * (30 if step > 256 else 1))
    return rows


def scaling_study():
    """Amdahl's law with a serial tenth, on nodes of four ranks; and a node check with a laggard."""
    rows = [
        row("gemm", n=4096, time=0.1 + 0.9 / ranks, ranks=ranks, nodes=math.ceil(ranks / 4),
            threads=2, communication_s=0.05 if ranks > 1 else math.nan,
            mpi_buffers="host" if ranks > 1 else "")
        for ranks in (1, 2, 4, 8, 16)
    ]  # fmt: skip
    times = [
        {"host": f"node{rank}", "time_median_s": 1.5 if rank == 2 else 1.0} for rank in range(4)
    ]
    return [*rows, row("triad", time=1.5, scaling="replicated", ranks=4, nodes=4, rank_times=times)]


def whole_study():
    return [
        *offload_study(("daxpy", "gemm")),
        *(modelled("gemm", "cuda", n, 0.8, variant="vendor") for n in (256, 1024, 4096)),
        *(modelled("gemm", b, n, 20, variant="naive") for b in MODEL for n in (4, 64, 1024)),
        *(row(backend="cuda", n=n, time=2e-6, launch="graph") for n in (16, 64, 256)),
        *probe_study(),
        *scaling_study(),
        row("dot", status="failed", message="wrong sum"),
        row("dot", "cuda", status="skipped", message="needs 90 GiB"),
    ]


def stencil(backend, n, slowdown=2, name="stencil", per_point=8, **fields):
    """A user's kernel on a cube of edge n, which reaches 1 / slowdown of its roof in MODEL."""
    fields = {"kind": "custom", "flops": per_point * n**3, "bytes": 16 * n**3} | fields
    if fields.get("data", "resident") != "resident":
        fields |= {"upload_bytes": 8 * n**3, "download_bytes": 8 * n**3}
    if fields["bytes"] < 2**26:
        fields.setdefault("notes", "in-cache")
    return modelled(name, backend, n, slowdown, **fields)


def stencil_study(**fields):
    return [
        stencil(backend, 2**power, data=data, **fields)
        for power in range(2, 11)
        for backend in MODEL
        for data in ("resident", *LINK, "pipelined")
        if backend == "cuda" or data == "resident"
    ]


def roofs(backends=("openmp", "cuda")):
    """The fewest rows that make a roofline, at exactly MODEL's rates."""
    return [
        made
        for backend in backends
        for made in (
            row("triad", backend, 2**28, 24 * 2**28 / MODEL[backend][1]),
            row("peak", backend, 10**9, 2e9 / MODEL[backend][2]),
        )
    ]
