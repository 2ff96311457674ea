"""The hosts and GPUs that differ from the others of their job, or that some of its rows lack."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Callable

from oxbench.grouping import group_by
from oxbench.render import names, units
from oxbench.results.reading import ResultsFile
from oxbench.results.rows import Row
from oxbench.topics.health.parts import Part, case_name, device_part
from oxbench.topics.health.verdict import Fault, Verdict

# Firmware reserves a little memory, which varies by host. A lost module, even 1 of 32, is more.
_SAME_WITHIN = 0.03

Show = Callable[[float], str]


def _count(noun: str) -> Show:
    return lambda value: units.plural(int(value), noun)


def _memory(value: float) -> str:
    return f"{units.byte_size(float(value))} of memory"


_OF_HOSTS = {
    "cpu_sockets": _count("socket"),
    "cpu_cores": _count("core"),
    "cpu_threads": _count("hardware thread"),
    "numa_nodes": _count("NUMA node"),
    "memory_bytes": _memory,
}
_OF_JOBS = {"job_cores": _count("core"), "job_memory_bytes": _memory}
_OF_GPUS = {"gpu_multiprocessors": _count("multiprocessor"), "gpu_memory_bytes": _memory}


def judge_inventory(verdict: Verdict, files: list[ResultsFile]) -> None:
    for file in files:
        whole = [row for row in _meant_for_all(file) if row.rank_times]
        _compare_hosts(verdict, file, whole)
        _compare_gpus(verdict, file, [row for row in whole if row.on_gpu])
    _find_missing_hosts(verdict, files)


def _compare_hosts(verdict: Verdict, file: ResultsFile, rows: list[Row]) -> None:
    # Older files have no inventory, but their rows name each rank's hardware.
    cpus = {line.host: line.cpu for row in rows[:1] for line in row.rank_times}
    cpus |= {host.host: host.cpu for host in file.hosts}
    _compare_models(verdict, {Part("host", host): cpu for host, cpu in cpus.items()})
    for field, show in _OF_HOSTS.items():
        amounts = {Part("host", host.host): getattr(host, field) for host in file.hosts}
        _compare_amounts(verdict, field, amounts, show)
    for hosts in group_by(file.hosts, lambda host: host.ranks).values():
        for field, show in _OF_JOBS.items():
            amounts = {Part("host", host.host): getattr(host, field) for host in hosts}
            _compare_amounts(verdict, field, amounts, show, "gave the job")


def _compare_gpus(verdict: Verdict, file: ResultsFile, rows: list[Row]) -> None:
    models = {gpu[:2]: gpu.gpu for gpu in file.gpus}
    widths: dict[tuple[str, str], float] = {}
    for line in (line for row in rows for line in row.rank_times if line.gpu_uuid):
        gpu = (line.host, line.gpu_uuid)
        models[gpu] = line.gpu
        if line.gpu_link_width < widths.get(gpu, math.inf):
            widths[gpu] = line.gpu_link_width
    by_host = group_by(models, lambda gpu: gpu[0])
    counts = {host: len(gpus) for host, gpus in by_host.items()}
    counts |= {host.host: host.gpu_count for host in file.hosts}
    amounts = {Part("host", host): count for host, count in counts.items()}
    _compare_amounts(verdict, "gpu_count", amounts, _count("GPU"))
    _compare_models(verdict, {device_part(*gpu): model for gpu, model in models.items()})
    for same in group_by(file.gpus, lambda gpu: gpu.gpu).values():
        for field, show in _OF_GPUS.items():
            _compare_amounts(
                verdict, field, {device_part(*g[:2]): getattr(g, field) for g in same}, show
            )

    # Slots may differ by design, so each is compared with the same one in the other hosts.
    slots = {gpu: (len(own), slot) for own in by_host.values() for slot, gpu in enumerate(own)}
    for gpus in group_by(widths, slots.get).values():
        lanes = {device_part(*gpu): widths[gpu] for gpu in gpus}
        _compare_amounts(verdict, "gpu_link_width", lanes, _count("PCIe lane"))
    if len(by_host) == 1 and widths:
        widest = max(widths.values())
        if narrow := [f"{gpu[1]} (x{n:.0f})" for gpu, n in widths.items() if n < widest]:
            text = "These GPUs have narrower PCIe links than the host's widest"
            verdict.cautions.append(f"{text}: {names.first_few(narrow)}.")


def _compare_models(verdict: Verdict, models: Mapping[Part, str]) -> None:
    for usual, count in Counter(models.values()).most_common(1):
        for part, model in models.items():
            if model != usual:
                what = "its CPU is" if part.kind == "host" else "it is"
                text = (
                    f"{what} {model}, against {usual} in {units.plural(count, 'other')} of its job"
                )
                verdict.fail(part, "model", Fault(text))


def _compare_amounts(
    verdict: Verdict, test: str, amounts: Mapping[Part, float], show: Show, verb: str = "has"
) -> None:
    """The usual amount is the largest that over a quarter have, so a majority can fail too."""
    known = sorted((amount for amount in amounts.values() if amount >= 0), reverse=True)
    if not known:
        return
    usual = known[len(known) // 4]
    # Counts must be equal, and sizes nearly so.
    slack = _SAME_WITHIN * usual if test.endswith("_bytes") else 0
    odd = {part: amount for part, amount in amounts.items() if abs(amount - usual) > slack}
    others = units.plural(len(known) - len(odd), "other")
    for part, amount in odd.items():
        text = f"it {verb} {show(amount)}, against {show(usual)} in {others} of its job"
        verdict.fail(part, test, Fault(text))


def _find_missing_hosts(verdict: Verdict, files: list[ResultsFile]) -> None:
    """A host is missing from a row if it ran beside that row's hosts, or never ran that case.

    So jobs may divide a cluster among them, as long as they all run the same cases.
    """
    rows = [row for file in files for row in _meant_for_all(file)]
    by_hosts = group_by(rows, _hosts)
    everyone = set().union(*by_hosts)
    for hosts, same in by_hosts.items():
        beside = set().union(*(other for other in by_hosts if not hosts.isdisjoint(other)))
        for row in same:
            _miss(verdict, beside - hosts, row)
    if len(by_hosts) > 1:
        for same in group_by(rows, _asked_for).values():
            _miss(verdict, everyone.difference(*map(_hosts, same)), same[0])


def _miss(verdict: Verdict, hosts: set[str], row: Row) -> None:
    for part in (Part("host", host) for host in hosts):
        test = f"missing from {row.kernel}"
        if test not in verdict.see(part).faults:
            text = f"it is in other rows, but missing from {case_name(row)} in {row.file}"
            verdict.fail(part, test, Fault(text))


def _meant_for_all(file: ResultsFile) -> list[Row]:
    """The rows that should name every host: not those on fewer ranks, pingpongs or failed calls."""
    ranks = file.provenance["run"].get("ranks", max((row.ranks for row in file.rows), default=0))
    return [
        row
        for row in file.rows
        if row.link_times
        or (row.ranks == ranks and row.rank_times and not (row.is_network or row.is_failed_call))
    ]


def _hosts(row: Row) -> frozenset[str]:
    if row.link_times:
        return frozenset(host for line in row.link_times for host in (line.host, line.peer_host))
    return frozenset(line.host for line in row.rank_times)


def _asked_for(row: Row) -> tuple[object, ...]:
    """The case, without what follows from the hardware that a job got."""
    return (row.size, *row.case.without("shape", "threads", "ranks", "nodes", "mpi_buffers"))
