"""Which parts there are, and how much of them the run has tested."""

from collections import Counter

from oxbench.grouping import group_by
from oxbench.render import names, units
from oxbench.results.reading import ResultsFile
from oxbench.results.rows import Row
from oxbench.topics.health.parts import Part, device_part, link_ends, link_part, speed_name
from oxbench.topics.health.verdict import Verdict

_PATHS = {
    "device": "were tested with GPU-aware MPI, on the path that it chose",
    "pinned": "were tested through host memory, so NVLink or its like was not",
}


def see_parts(verdict: Verdict, files: list[ResultsFile]) -> None:
    seen: dict[tuple[str, str], set[str]] = {}
    for file in files:
        for host in file.hosts:
            seen.setdefault((host.host, ""), set())
        for gpu in file.gpus:
            seen.setdefault((gpu.host, gpu.gpu_uuid), set())
    rows = [row for file in files for row in file.rows]
    for name, same in group_by(rows, speed_name).items():
        on_gpu, own_speed = same[0].on_gpu, not same[0].is_network
        for device in {(x.host, x.gpu_uuid * on_gpu) for row in same for x in row.rank_times}:
            seen.setdefault(device, set()).update([name] * own_speed)
        for line in (line for row in same for line in row.link_times):
            verdict.see(link_part(line)).measured.add(name)
            for end in link_ends(line):
                verdict.see(end)
    for (name, gpu_uuid), speeds in sorted(seen.items()):
        verdict.see(Part("host", name))
        verdict.see(device_part(name, gpu_uuid)).measured.update(speeds)


def note_coverage(verdict: Verdict, files: list[ResultsFile]) -> None:
    rows = [row for file in files for row in file.rows]
    for file in files:
        if file.done < file.planned:
            verdict.finished = False
            verdict.gaps.append(
                f"{file.path} is unfinished, with {file.done} of its {file.planned} cases. "
                "The same command with --resume measures the rest."
            )
    if not any(row.status in ("ok", "failed") for row in rows):
        verdict.gaps.append("Nothing was measured.")
    elif not any(part.kind == "host" for part in verdict.parts):
        verdict.gaps.append("No row names the host that it ran on.")
    _find_idle_gpus(verdict, files)
    _note_tested_memory(verdict, files, rows)
    paths = {row.mpi_buffers for row in rows for x in row.link_times if x.host == x.peer_host}
    verdict.notes += [
        f"The links between a host's GPUs {text}." for path, text in _PATHS.items() if path in paths
    ]


def _find_idle_gpus(verdict: Verdict, files: list[ResultsFile]) -> None:
    taken = Counter(host for host, _ in {gpu[:2] for file in files for gpu in file.gpus})
    hosts = {host.host: host.gpu_count for file in files for host in file.hosts}
    idle = [f"{n - taken[host]} of {n} on {host}" for host, n in hosts.items() if n > taken[host]]
    if idle:
        verdict.gaps.append(
            f"Some GPUs had no rank: {names.first_few(idle)}. Start a rank for each, as "
            "slurm/acceptance.sh does."
        )


def _note_tested_memory(verdict: Verdict, files: list[ResultsFile], rows: list[Row]) -> None:
    sizes = {(host.host, ""): host.memory_bytes for file in files for host in file.hosts}
    sizes |= {gpu[:2]: gpu.gpu_memory_bytes for file in files for gpu in file.gpus}
    shares: dict[tuple[str, str], float] = {}
    for row in (row for row in rows if row.kind == "memory" and row.measured):
        ranks = Counter((line.host, line.gpu_uuid * row.on_gpu) for line in row.rank_times)
        for device in ranks.keys() & sizes.keys():
            shares[device] = max(shares.get(device, 0), ranks[device] * row.n / sizes[device])
    clauses = [
        f"{units.percent(min(shares[device] for device in same))} of "
        f"{'each' if same[1:] else 'the'} {kind}'s memory"
        for kind, same in group_by(sorted(shares), lambda d: device_part(*d).kind).items()
    ]
    if clauses:
        verdict.notes.append(f"memtest covered {' and '.join(clauses)}.")
