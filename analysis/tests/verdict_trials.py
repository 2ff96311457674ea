"""How often `check` errs on made-up clusters: python analysis/tests/verdict_trials.py [TRIALS]

Each is an acceptance run of nodes with four GPUs, whose every time scatters by 5 %. Half of that
variance stays with a part, and half is new in each result.
"""

import itertools
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from oxbench.results.reading import ResultsFile
from oxbench.results.rows import LinkTime, RankTime
from oxbench.results.systems import System
from oxbench.topics.health import judge
from oxbench.topics.health.parts import Part, device_part, link_part
from synthetic import MACHINE, after, in_memory, network, row

NODES = (1, 2, 3, 4, 8, 16, 64, 256, 1024)
GPUS, TURNS, SCATTER, SLOWDOWN = 4, 10, 0.05, 1.5
MOST_FALSE_ALARMS, LEAST_FOUND, FOUND_FROM = 0.05, 0.95, 4
# Seconds for a call, at which each side reaches most of its roof.
CASES = [
    ("triad", "openmp", 2**26, 0.05, {}),
    ("gemm", "openmp", 4096, 0.4, {}),
    ("peak", "openmp", 2**30, 0.005, {"parameter": 2048}),
    ("triad", "cuda", 2**28, 0.003, {}),
    ("gemm", "cuda", 4096, 0.006, {}),
    ("triad", "cuda", 2**28, 0.13, {"data": "pinned"}),
]


class Cluster:
    def __init__(self, nodes, rng):
        self.nodes, self.rng = nodes, rng
        self.hosts = [f"node{rank // GPUS}" for rank in range(nodes * GPUS)]
        self.uuids = [f"GPU-{rank}" for rank in range(nodes * GPUS)]
        self.pairs = [(first * GPUS, second * GPUS) for first, second in self._pairs_of_nodes()] + [
            pair
            for first in range(0, nodes * GPUS, GPUS)
            for pair in itertools.combinations(range(first, first + GPUS), 2)
        ]

    def _pairs_of_nodes(self):
        if self.nodes <= 64:
            return list(itertools.combinations(range(self.nodes), 2))
        rounds = (np.sort(self.rng.permutation(self.nodes).reshape(-1, 2)) for _ in range(16))
        return sorted({tuple(pair) for one in rounds for pair in one.tolist()})

    def noise(self, count):
        return np.exp(SCATTER / np.sqrt(2) * self.rng.standard_normal(count))

    def rows(self, kind):
        """Also the part of that kind, if any, that runs at two thirds of its speed."""
        victim = int(self.rng.integers(len(self.hosts)))
        slow = {"openmp": np.ones(len(self.hosts)), "cuda": np.ones(len(self.hosts))}
        part = None
        if kind == "host":
            slow["openmp"][[host == self.hosts[victim] for host in self.hosts]] = SLOWDOWN
            part = Part("host", self.hosts[victim])
        elif kind == "GPU":
            slow["cuda"][victim] = SLOWDOWN
            part = device_part(self.hosts[victim], self.uuids[victim])
        rows = []
        for kernel, backend, n, seconds, fields in CASES:
            own = seconds * slow[backend] * self.noise(len(self.hosts))
            rows.append(self.replicated(kernel, backend, n, own, **fields))
            for turn in range(0 if fields else TURNS // 2):
                when = {"duration_s": 60.0, "repeat": turn, "started": after(120 * turn)}
                rows.append(self.replicated(kernel, backend, n, own, **when))
        victim = int(self.rng.integers(len(self.pairs))) if kind == "link" else None
        rows += [self.links(8, 2e-6, victim), self.links(2**22, 2e-4, victim)]
        return rows, part if victim is None else link_part(rows[-1].link_times[victim])

    def replicated(self, kernel, backend, n, own, **fields):
        ranks = len(self.hosts)
        made = row(
            kernel, backend, n, scaling="replicated", ranks=ranks, nodes=self.nodes, **fields
        )
        made |= {name: made[name] * ranks for name in ("flops", "bytes")}
        gpu = "Hen 100" * (backend == "cuda")
        lines = (
            RankTime(rank, self.hosts[rank], "Ox", gpu, self.uuids[rank] * bool(gpu), "ok", seconds)
            for rank, seconds in enumerate((own * self.noise(ranks)).tolist())
        )
        return in_memory([made]).all_rows[0]._replace(rank_times=tuple(lines), file=".")

    def links(self, n, seconds, victim):
        times = seconds * self.noise(len(self.pairs)) * self.noise(len(self.pairs))
        if victim is not None:
            times[victim] *= SLOWDOWN
        lines = (
            LinkTime(
                a,
                self.hosts[a],
                self.uuids[a],
                b,
                self.hosts[b],
                self.uuids[b],
                "ok",
                time,
                n / time / 1e9,
            )
            for (a, b), time in zip(self.pairs, times.tolist())
        )
        made = network("links", n, seconds, "cuda", ranks=len(self.hosts), nodes=self.nodes)
        return in_memory([made]).all_rows[0]._replace(link_times=tuple(lines), file=".")


def trial(nodes, kind, seed):
    """For a healthy cluster whether it did not pass, and otherwise whether the part was named."""
    rows, part = Cluster(nodes, np.random.default_rng([nodes, len(kind), seed])).rows(kind)
    provenance = {"build": {}, "machine": MACHINE, "run": {}, "environment": {}}
    verdict = judge([System("", [ResultsFile(Path(), {}, rows, provenance, "")])], [])[0]
    return part in verdict.failing if part else verdict.outcome != "PASS"


def rate(nodes, kind, trials):
    with ProcessPoolExecutor() as pool:
        return sum(pool.map(partial(trial, nodes, kind), range(trials))) / trials


def main(most_trials=200):
    print("nodes trials  healthy, no PASS  host named  GPU named  link named")
    met = True
    for nodes in NODES:
        trials = max(min(most_trials, 32 * most_trials // nodes), most_trials // 4)
        alarms = rate(nodes, "", trials)
        found = [rate(nodes, kind, trials // 2) for kind in ("host", "GPU", "link")]
        print(
            f"{nodes:5} {trials:6} {alarms:17.1%}", *(f"{one:10.1%}" for one in found), flush=True
        )
        met &= alarms < MOST_FALSE_ALARMS and (nodes < FOUND_FROM or min(found) >= LEAST_FOUND)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
