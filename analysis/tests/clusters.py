"""Made-up replicated rows, for the tests of the verdict."""

import itertools

from synthetic import row

LENIENT = "[[limit]]\nmax.time_median_s = 1e9\n"


def cluster(hosts, per_host=1, kernel="triad", backend="openmp", seconds=1.0, each=None, **fields):
    """A replicated row. `each(host, slot)` gives what differs for a rank, or None to drop it."""
    lines = []
    for host, slot in itertools.product(range(hosts), range(per_host)):
        line = {"host": f"n{host}", "time_median_s": seconds}
        if backend == "cuda":
            line |= {"gpu": "Hen 100", "gpu_uuid": f"GPU-{host}-{slot}"}
        if (own := each(host, slot) if each else {}) is not None:
            lines.append(line | own)
    made = row(kernel, backend, scaling="replicated", ranks=len(lines), nodes=hosts, **fields)
    work = ("flops", "bytes", "upload_bytes", "download_bytes")
    return made | {name: made[name] * len(lines) for name in work} | {"rank_times": lines}


def gpu_triad(hosts, per_host=4, seconds=0.003, **fields):
    """At 2147 of the nominal 2500 GB/s."""
    return cluster(hosts, per_host, "triad", "cuda", seconds, n=2**28, **fields)


def only(*where, **differs):
    return lambda *place: differs if place[: len(where)] == where else {}
