"""The sentences and tables about one profile, and about two side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Callable, TypeVar

from oxbench.grouping import distinct, group_by
from oxbench.render import units
from oxbench.render.document import NO_BREAK_SPACE, Block, Section, Table, table
from oxbench.topics.profile.breakdown import NO_LABEL, OUTSIDE, Breakdown, Line
from oxbench.topics.profile.names import cut
from oxbench.topics.profile.pairs import pair_kernels, speedup

_Item = TypeVar("_Item")
_HOST_SPACES = ("Host", "Scalar", "CudaHostPinned", "HIPHostPinned", "SYCLHostUSM")


@dataclass(frozen=True)
class Room:
    """How much a table may show."""

    kernels: int
    others: int
    name_width: int


BRIEF = Room(15, 5, 42)
WHOLE = Room(10**9, 10**9, 10**9)
PAGE = Room(500, 500, 200)


def summaries(profiles: list[Breakdown], room: Room) -> list[list[Section]]:
    """For each its sections, of which the first is the answer. Two are first set side by side."""
    each = [_sections(profile, room) for profile in profiles]
    if len(profiles) != 2:
        return each
    if room == BRIEF:
        each = [[first, *(one for one in rest if one.warning)] for first, *rest in each]
    return [_side_by_side(profiles[0], profiles[1], room), *each]


def _sections(profile: Breakdown, room: Room) -> list[Section]:
    sections = [
        Section("Cautions", [*cautions(profile)], warning=True),
        Section("Kernels", _kernels(profile, room)),
        Section("Regions", [_regions(profile, room)]),
        Section("Copies", [_copies(profile, room)]),
        Section("Fences", [_fences(profile, room)], detail=True),
        Section("Allocations", [_allocations(profile, room)], detail=True),
        Section("Processes", [_processes(profile, room)], detail=True),
        Section("The run", [_run(profile)], detail=True),
    ]
    if room != BRIEF:
        sections.append(Section("C++ names", [_full_names(profile, room)]))
    answer = Section(_title(profile), [text for text in _answer(profile) if text])
    return [answer, *(section for section in sections if not section.is_empty)]


def _title(profile: Breakdown) -> str:
    programs = ", ".join(distinct(process.program for process in profile.processes)[:3])
    threads = max(process.threads for process in profile.processes)
    how = [
        f"openmp with {units.plural(threads, 'thread')}" if one == "openmp" and threads else one
        for one in profile.backends
    ]
    how += [f"{profile.ranks} ranks"] * (profile.ranks > 1)
    return f"{profile.path}: {programs}" + (f" on {', '.join(how)}" if how else "")


def _answer(profile: Breakdown) -> list[str]:
    parts = ", ".join(
        f"{_share(profile, seconds)} {part if part == OUTSIDE else f'in {part}'}"
        for part, seconds in profile.parts_s.items()
        if seconds
    )
    before_s = sum(process.before_s for process in profile.processes) / profile.ranks
    after_s = sum(process.after_s for process in profile.processes) / profile.ranks
    return [
        f"From Kokkos::initialize on, it ran for {time_span(profile.elapsed_s)}: {parts}.",
        f"It took another {time_span(before_s + after_s)} to start and to end."
        * (before_s + after_s > 0.05 * profile.elapsed_s),
        _kernel_sentence(profile),
        _transfer_sentence(profile),
        _memory_sentence(profile),
        _rank_sentence(profile),
    ]


def _kernel_sentence(profile: Breakdown) -> str:
    if not profile.kernels:
        return "It launched no kernel."
    top = profile.kernels[0]
    launches = sum(line.calls for line in profile.kernels)
    median = time_span(profile.median_kernel_s)
    return (
        f"The kernel that takes most is {cut(top.name, 80)}, with {_share(profile, top.self_s)} of "
        f"the time. Kernels were launched {f'{launches:,} times' if launches > 1 else 'once'}"
        + (f", and half of the calls took {median} or less." if median else ".")
    )


def _transfer_sentence(profile: Breakdown) -> str:
    moved = group_by(
        (line for line in profile.of_kind("copy") if line.source_space != "Scalar"),
        lambda line: (line.source_space in _HOST_SPACES, line.space in _HOST_SPACES),
    )
    up, down = (
        sum(line.bytes for line in moved.get(way, [])) for way in ((True, False), (False, True))
    )
    if up + down:
        return f"It copied {units.byte_size(up)} to the device, and {units.byte_size(down)} back."
    aliased = sum(line.aliased_bytes for line in profile.events)
    return (
        f"Kokkos skipped {units.byte_size(aliased)} of copies from a View to itself. Where that is "
        "its mirror, a GPU build has to make them."
    ) * bool(aliased)


def _memory_sentence(profile: Breakdown) -> str:
    peaks = (pair for process in profile.processes for pair in process.peak_bytes.items())
    spaces = " and ".join(
        f"{units.byte_size(max(peak for _, peak in same))} in {space}"
        for space, same in group_by(peaks, lambda pair: pair[0]).items()
    )
    resident = units.byte_size(max(process.peak_resident_bytes for process in profile.processes))
    who = "it" if len(profile.processes) == 1 else "a process"
    return f"At most, {who} held {resident} of the host's memory" + (
        f", and had allocated {spaces} through Kokkos." if spaces else "."
    )


def _rank_sentence(profile: Breakdown) -> str:
    if profile.ranks == 1:
        return ""
    by_rank = group_by(zip(profile.processes, profile.kernels_s), lambda pair: pair[0].rank)
    times = {rank: sum(seconds for _, seconds in same) for rank, same in by_rank.items()}
    busiest = max(times, key=lambda rank: times[rank])
    return (
        f"Times are means over the {profile.ranks} ranks, and calls and bytes are sums. "
        f"Rank {busiest} spent most time in kernels, {time_span(times[busiest])} against a mean of "
        f"{time_span(profile.parts_s['kernels'])}. Waiting in MPI counts as outside Kokkos."
    )


def cautions(profile: Breakdown) -> list[str]:
    found = []
    processes = profile.processes
    exits = distinct(str(process.run["exit"]) for process in processes if "exit" in process.run)
    if failures := [text for text in exits if text != "exit code 0"]:
        found.append(f"The command ended with {', '.join(failures)}.")
    if cut_off := sum(not process.ended for process in processes):
        who = "The process" if len(processes) == 1 else f"{cut_off} of {len(processes)} processes"
        found.append(
            f"{who} had not reached Kokkos::finalize or exit() when last recorded. After a crash "
            "or a kill, the last few seconds are missing."
        )
    if (started := max(process.ranks for process in processes)) > profile.ranks:
        found.append(
            f"Only {profile.ranks} of {started} ranks left a record. Put oxbench profile after "
            "mpirun or srun, and give it a folder that all nodes share."
        )
    if any(line.name == "(other labels)" for line in profile.events):
        found.append("The program has very many labels, so the late ones share (other labels).")
    return found


def _kernels(profile: Breakdown, room: Room) -> list[Block]:
    several = len(profile.backends) > 1

    def row(line: Line) -> list[str]:
        name = cut(line.name, room.name_width - 8 * several)
        times = [time_span(line.self_s), _share(profile, line.self_s)]
        spread = [time_span(line.median_s), time_span(line.max_s)]
        return [name, line.kind, line.space * several, f"{line.calls:,}", *times, *spread]

    header = ["kernel", "kind", "backend", "calls", "time", "share", "median", "longest"]
    kernels = profile.kernels
    blocks: list[Block] = [_first(header, "lllrrrrr", kernels, row, room.kernels)]
    if nested := sum(line.nested_calls for line in kernels):
        blocks.append(
            f"{nested:,} of the launches began during a copy or another kernel. Each moment counts "
            "once, for whatever began last."
        )
    return blocks


def _copies(profile: Breakdown, room: Room) -> Table:
    def row(line: Line) -> list[str]:
        width = room.name_width // 2 - 3
        source = "" if line.source_space == "Scalar" else cut(line.source_label or NO_LABEL, width)
        moved = (line.bytes - line.aliased_bytes) / profile.ranks
        rate = units.number(moved / line.total_s / 1e9) if moved and line.total_s else ""
        sizes = [f"{line.calls:,}", units.byte_size(line.bytes), time_span(line.total_s)]
        spaces = f"{line.source_space} to {line.space}"
        return [source, cut(line.name, width), spaces, *sizes, rate]

    copies = sorted(profile.of_kind("copy"), key=lambda line: -line.total_s)
    header = ["from", "to", "spaces", "calls", "bytes", "time", "GB/s"]
    return _first(header, "lllrrrr", copies, row, room.others)


def _regions(profile: Breakdown, room: Room) -> Table:
    def row(line: Line) -> list[str]:
        times = [time_span(line.total_s), _share(profile, line.total_s), time_span(line.self_s)]
        return [cut(line.name, room.name_width), f"{line.calls:,}", *times]

    regions = sorted(profile.of_kind("region"), key=lambda line: -max(line.total_s, line.self_s))
    header = ["region", "calls", "time", "share", "own time outside Kokkos"]
    return _first(header, "lrrrr", regions, row, room.others)


def _fences(profile: Breakdown, room: Room) -> Table:
    def row(line: Line) -> list[str]:
        name = cut(line.name, room.name_width + 20)
        return [name, line.space, f"{line.calls:,}", time_span(line.self_s)]

    header = ["fence", "backend", "calls", "time"]
    return _first(header, "llrr", profile.of_kind("fence"), row, room.others)


def _allocations(profile: Breakdown, room: Room) -> Table:
    def row(line: Line) -> list[str]:
        sizes = [units.byte_size(line.max_bytes), units.byte_size(line.bytes)]
        return [cut(line.name, room.name_width), line.space, f"{line.calls:,}", *sizes]

    header = ["label", "space", "calls", "largest", "in all"]
    return _first(header, "llrrr", profile.of_kind("allocation"), row, room.others)


def _processes(profile: Breakdown, room: Room) -> Table:
    def row(index: int) -> list[str]:
        process = profile.processes[index]
        where = [str(process.rank), process.host, process.program, str(process.processors)]
        times = [time_span(process.elapsed_s), time_span(profile.kernels_s[index])]
        return [*where, *times, units.byte_size(process.peak_resident_bytes), process.ended]

    header = ["rank", "host", "program", "processors", "time", "kernels", "memory", "ended by"]
    return _first(header, "rllrrrrl", range(len(profile.processes)), row, room.others)


def _run(profile: Breakdown) -> Table:
    first = profile.processes[0]
    facts = {
        "command": first.run.get("command", ""),
        "started": first.run.get("started", ""),
        "Slurm job": first.run.get("slurm_job_id", ""),
        "CPU": "; ".join(distinct(process.cpu for process in profile.processes)),
        "Kokkos": first.metadata.get("Kokkos Version", ""),
    }
    return table(["fact", "value"], "ll", [[name, str(v)] for name, v in facts.items() if v])


def _full_names(profile: Breakdown, room: Room) -> Table:
    shortened = [line for line in profile.kernels if line.name != line.full_name]
    return _first(
        ["kernel", "type"], "ll", shortened, lambda line: [line.name, line.full_name], room.kernels
    )


def _side_by_side(first: Breakdown, second: Breakdown, room: Room) -> list[Section]:
    pairs = pair_kernels(first, second)
    answer: list[Block] = [
        f"A is {_title(first)}. B is {_title(second)}.",
        f"A ran for {time_span(first.elapsed_s)}, and B for {time_span(second.elapsed_s)}. "
        f"The speed-up of B is {units.ratio(speedup(first.elapsed_s, second.elapsed_s))}.",
    ]
    shared = [pair for pair in pairs if all(pair.calls)]
    if not shared:
        answer.append("They have no kernel in common, so they seem to be of different programs.")
    elif unequal := sum(pair.calls[0] != pair.calls[1] for pair in shared):
        answer.append(
            f"The calls differ for {unequal} of the {units.plural(len(shared), 'kernel')} that "
            "both have, so the two runs may not have done the same work."
        )

    def times(one_s: float, other_s: float) -> list[str]:
        both = [time_span(seconds) if seconds else "" for seconds in (one_s, other_s)]
        return [*both, units.ratio(speedup(one_s, other_s))]

    parts = [
        [part, *times(seconds, second.parts_s[part])]
        for part, seconds in first.parts_s.items()
        if seconds or second.parts_s[part]
    ]
    answer.append(table(["part", "time A", "time B", "speed-up"], "lrrr", parts))
    kernels = _first(
        ["kernel", "kind", "calls A", "calls B", "time A", "time B", "speed-up"],
        "llrrrrr",
        pairs,
        lambda pair: [
            cut(pair.name, room.name_width),
            pair.kind,
            *(f"{calls:,}" for calls in pair.calls),
            *times(*pair.self_s),
        ],
        2 * room.kernels,
    )
    sections = [Section("Side by side", answer), Section("Kernel by kernel", [kernels])]
    return [section for section in sections if not section.is_empty]


def _first(
    header: list[str],
    align: str,
    items: Sequence[_Item],
    row: Callable[[_Item], list[str]],
    most: int,
) -> Table:
    caption = f"The first {most} of {len(items):,}. summary --all shows the rest."
    return table(header, align, list(map(row, items[:most])), caption * (len(items) > most))


def time_span(seconds: float) -> str:
    text = units.duration(seconds) if seconds >= 1 else units.seconds(seconds)
    return text.replace(" ", NO_BREAK_SPACE)


def _share(profile: Breakdown, seconds: float) -> str:
    share = profile.share(seconds)
    return "<1%" if 0 < share < 0.005 else units.percent(share)
