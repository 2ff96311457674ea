"""A forecast in sentences and tables."""

from __future__ import annotations

import math

from oxbench.render import units
from oxbench.render.document import Block, Section, Table, table
from oxbench.results.estimate import Estimate
from oxbench.topics.forecast.harness import KernelOutlook
from oxbench.topics.forecast.model import (
    ALLOCATIONS,
    COPIES,
    KERNELS,
    LAUNCHES,
    SERIAL,
    Forecast,
    Outlook,
    arithmetic_gain,
)
from oxbench.topics.forecast.program import ProgramOutlook
from oxbench.topics.profile.names import cut
from oxbench.topics.profile.wording import Room, time_span

# For each part: the change that shortens it, and how to name its chief cause.
_CHANGES = {
    SERIAL: ("move serial code into kernels", "the region {}"),
    LAUNCHES: ("fuse short kernels", "{}"),
    COPIES: ("keep data on the GPU, and copy it less often", "{}"),
    ALLOCATIONS: ("allocate Views once, and reuse them", "{}"),
    KERNELS: ("tune the kernels", "{}"),
}
_MODES = {
    "resident": "if its data stays there",
    "pageable": "if each call copies from ordinary memory",
    "pinned": "if each call copies from pinned memory",
}


def of_program(outlook: ProgramOutlook, room: Room) -> list[Section]:
    whole, *kernels = outlook.forecasts
    gpus, cpus = f"one {outlook.gpu}", outlook.cpu
    if outlook.ranks > 1:
        gpus, cpus = f"{gpus} for each of its {outlook.ranks} ranks", f"{cpus} each"
    answer = [
        f"On {gpus}, {whole.name} would be {_as_fast(whole.speedup)} as on {cpus}: "
        f"{time_span(whole.gpu_s)} in place of {time_span(whole.cpu_s)}.{_who_wins(whole.speedup)}",
        _bound_sentence(whole),
        _change_sentence(whole, outlook.chief_cause),
    ]
    answer.insert(2 if outlook.fits_gpu else 0, _memory_sentence(outlook))
    sections = [
        Section(f"Forecast for {whole.name}", [*answer]),
        Section("Cautions", [*outlook.cautions], warning=True),
        Section("Now and on the GPU", [_times(whole, kernels, room)]),
        Section("What it assumes", _assumptions(outlook)),
    ]
    return [section for section in sections if not section.is_empty]


def of_kernel(outlook: KernelOutlook) -> list[Section]:
    resident, *copying = outlook.forecasts
    answer = [
        f"On one {outlook.gpu}, a call would be {_as_fast(resident.speedup)} as on {outlook.cpu}, "
        f"{_MODES['resident']}.{_who_wins(resident.speedup)}",
        *(
            f"It would be {_as_fast(one.speedup)} {_MODES[one.data]}."
            for one in copying
            if one.data in _MODES
        ),
        _reuse_sentence(resident, copying[1]),
    ]
    answer.insert(len(answer) if outlook.fits_gpu else 0, _memory_sentence(outlook))
    rows = [
        [one.data, time_span(one.cpu_s), time_span(one.gpu_s), _with_range(one.speedup), one.bound]
        for one in outlook.forecasts
    ]
    times = table(["data", "now", "on the GPU", "speed-up", "bound by"], "lrrrl", rows)
    title = f"Forecast for {resident.name} in {outlook.type}, at size {units.count(outlook.n)}"
    sections = [
        Section(title, [*answer, times]),
        Section("Cautions", [*outlook.cautions], warning=True),
        Section("What it assumes", _assumptions(outlook)),
    ]
    return [section for section in sections if not section.is_empty]


def _as_fast(speedup: Estimate) -> str:
    low, high = _two_digits(speedup.low), _two_digits(speedup.high)
    return f"about {_two_digits(speedup.value)} ({low} to {high}) times as fast"


def _with_range(speedup: Estimate) -> str:
    return "{} ({}..{})".format(*map(_two_digits, speedup))


def _two_digits(value: float) -> str:
    """More would claim more than the model knows."""
    rounded = float(f"{value:.2g}")
    return f"{rounded:.{max(0, 1 - math.floor(math.log10(rounded)))}f}"


def _who_wins(speedup: Estimate) -> str:
    if speedup.low > 1:
        return ""
    return " So the CPU wins." if speedup.high < 1 else " So either side may win."


def _bound_sentence(whole: Forecast) -> str:
    what = {LAUNCHES: f"its {whole.launches:,.0f} launches", KERNELS: "the kernels themselves"}
    share = units.percent(whole.gpu_parts_s[whole.bound] / whole.gpu_s)
    return f"It would be bound by {what.get(whole.bound, whole.bound)}, with {share} of the time."


def _change_sentence(whole: Forecast, cause: str) -> str:
    change, naming = _CHANGES[whole.bound]
    first = f", above all {naming.format(cut(cause, 60))}" if cause else ""
    after = _two_digits(whole.cpu_s / (whole.gpu_s - whole.gpu_parts_s[whole.bound] / 2))
    hint = " To find it, mark regions with Kokkos::Profiling::pushRegion."
    return f"To gain most, {change}{first}. Halving that part gives a speed-up of {after}." + (
        hint if whole.bound == SERIAL and not cause else ""
    )


def _reuse_sentence(resident: Forecast, pinned: Forecast) -> str:
    saved_s = resident.cpu_s - resident.gpu_s
    if resident.bound == LAUNCHES and saved_s <= 0:
        return "Launches bound it. To gain most, give each of them more work."
    if saved_s <= 0:
        return "The kernel itself bounds it, so keeping the data on the GPU would not help."
    calls = math.floor((pinned.gpu_s - resident.gpu_s) / saved_s) + 1
    if calls == 1:
        return "Even a single call repays its copies through pinned memory."
    return f"Keep the data on the GPU: about {calls} calls repay one round trip from pinned memory."


def _memory_sentence(outlook: Outlook) -> str:
    data, memory = map(units.byte_size, (outlook.data_bytes, outlook.gpu_memory_bytes))
    if not memory:
        return f"Its data takes {data}. The results do not say how much the GPU holds."
    if outlook.fits_gpu:
        return f"Its {data} of data fit the GPU's {memory}."
    gpus = math.ceil(outlook.data_bytes / outlook.gpu_memory_bytes)
    return (
        f"Its {data} of data do not fit the GPU's {memory}. It needs {gpus} times as many GPUs or "
        "a smaller problem, and the figures below are as if it fitted."
    )


def _times(whole: Forecast, kernels: list[Forecast], room: Room) -> Table:
    def row(name: str, one: Forecast) -> list[str]:
        times = [time_span(one.cpu_s), time_span(one.gpu_s), _two_digits(one.speedup.value)]
        bound = one.bound if one is whole else one.bound.replace(KERNELS, "work")
        return [cut(name, room.name_width), f"{one.launches:,.0f}", *times, bound]

    rows = [row(one.name, one) for one in kernels[: room.kernels]]
    rows += [
        [name, "", time_span(now_s) if now_s else "", time_span(then_s), "", ""]
        for name, now_s, then_s in other_times(whole, kernels, room.kernels)
    ]
    rows.append(row("in all", whole))
    return table(["kernel", "calls", "now", "on the GPU", "speed-up", "bound by"], "lrrrrl", rows)


def other_times(
    whole: Forecast, kernels: list[Forecast], shown: int
) -> list[tuple[str, float, float]]:
    """Now and on the GPU, for all but the first `shown` kernels. They complete the whole."""
    times = []
    if rest := kernels[shown:]:
        both = sum(one.cpu_s for one in rest), sum(one.gpu_s for one in rest)
        times.append((units.plural(len(rest), "other kernel"), *both))
    serial_s = whole.gpu_parts_s.get(SERIAL, 0)
    serial_s -= sum(one.gpu_parts_s.get(SERIAL, 0) for one in kernels)
    copies_s = max(whole.cpu_s - serial_s - sum(one.cpu_s for one in kernels), 0)
    times += [
        (SERIAL, serial_s, serial_s),
        (COPIES, copies_s, whole.gpu_parts_s.get(COPIES, 0)),
        (ALLOCATIONS, 0, whole.gpu_parts_s.get(ALLOCATIONS, 0)),
    ]
    return [one for one in times if one[2] > 0]


def _assumptions(outlook: Outlook) -> list[Block]:
    cpu, gpu = outlook.cpu_rates, outlook.gpu_rates
    bandwidth = _two_digits(gpu.bytes_per_s / cpu.bytes_per_s)
    arithmetic = _two_digits(arithmetic_gain(cpu, gpu, outlook.data_bytes))
    if isinstance(outlook, KernelOutlook):
        streams = "A call streams the bytes that it declares"
        rest = "Pipelined copies overlap nothing, which is so unless its arrays are cut in slices."
    else:
        streams = "A call streams all of the program's data once at most"
        rest = (
            "Time outside Kokkos stays as it is, also in MPI and in libraries. Copies to and from "
            "mirrors cross the link, from ordinary memory. Starting the GPU is left out."
        )
    return [
        f"{streams}, which the GPU does {bandwidth} times as fast. The rest of its time is "
        f"arithmetic in f64, which gains {arithmetic} times. A launch costs up to "
        f"{units.seconds(gpu.launch_s)}, and has enough parallel work to fill the GPU.",
        rest,
    ]
