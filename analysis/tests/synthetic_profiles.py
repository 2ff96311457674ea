"""Profiles with made-up times, in the files that `oxbench profile` would write."""

import math
from pathlib import Path

import h5py

PROCESS = {
    "program": "app", "host": "n1", "cpu": "A CPU", "rank": 0, "ranks": 1, "processors": 4,
    "threads": 4, "ended": "finalize", "before_s": 0.0, "elapsed_s": 10.0, "after_s": 0.0,
    "peak_resident_bytes": 2**30,
}  # fmt: skip


def event(label, times, kind="for", space="openmp", **own):
    """`times` gives the number of calls that took each time."""
    total_s = float(sum(seconds * calls for seconds, calls in times.items()))
    return {
        "kind": kind, "label": label, "name": label, "space": space, "source_label": "",
        "source_space": "", "calls": sum(times.values()), "nested_calls": 0, "bytes": 0,
        "max_bytes": 0, "aliased_bytes": 0, "total_s": total_s, "self_s": total_s,
        "min_s": float(min(times)), "max_s": float(max(times)), "times": times,
    } | own  # fmt: skip


def write_profile(folder, events, run=None, machine=(), peak_bytes=0, **process):
    Path(folder).mkdir(parents=True, exist_ok=True)
    bins = [
        {"event": i, "bin": int(8 * math.log2(s * 1e9)), "calls": n, "total_s": float(s * n)}
        for i, one in enumerate(events)
        for s, n in one["times"].items()
    ]
    memory = [{"space": "Host", "peak_bytes": peak_bytes}] if peak_bytes else []
    path = Path(folder, f"run.{process.get('rank', 0)}.profile.h5")
    with h5py.File(path, "w") as file:
        file.attrs.update(format="oxbench-profile", format_version=1)
        file.create_group("process").attrs.update(PROCESS | process)
        file.create_group("run").attrs.update(run or {"exit": "exit code 0"})
        file.create_group("machine").attrs.update(machine)
        for name, lines in (("events", events), ("histogram", bins), ("memory", memory)):
            for column in lines[0].keys() - {"times"} if lines else ():
                file[f"{name}/{column}"] = [line[column] for line in lines]
    return path
