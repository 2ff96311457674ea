"""A paragraph of method for a paper. It leaves out whatever the files do not record."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable

from oxbench.grouping import distinct
from oxbench.render import names, units
from oxbench.render.notes import MEANINGS
from oxbench.results.rows import ASSUMED_NOISE, Row, is_threaded
from oxbench.results.systems import System


def method(system: System, named: bool) -> str:
    measured = [row for row in system.all_rows if row.measured]
    sentences = [
        *_hardware(system, named),
        *_build(system, measured),
        *_sampling([row for row in measured if not row.disturbances]),
        *_validation(system, measured),
        *_omissions(system, measured),
    ]
    return " ".join(filter(None, sentences))


def _fact(system: System, group: str, name: str) -> str:
    """Files of one system may differ in some facts, such as the driver."""
    values = (file.provenance[group].get(name) for file in system.files)
    return " or ".join(distinct(str(value) for value in values if value))


def _facts(system: System, group: str, **forms: str) -> list[str]:
    known = ((form, _fact(system, group, name)) for name, form in forms.items())
    return [form.format(value) for form, value in known if value]


def _span(values: Iterable[float], write: Callable[[float], str] = "{:.0f}".format) -> str:
    ordered = sorted(values)
    return " to ".join(distinct(map(write, (ordered[0], ordered[-1]))))


def _bracketed(details: list[str]) -> str:
    return f" ({', '.join(details)})" if details else ""


def _hardware(system: System, named: bool) -> list[str]:
    def size(name: str, form: str) -> list[str]:
        return [form.format(units.byte_size(system.number(name)))] * (system.number(name) > 0)

    def count(name: str, noun: str) -> list[str]:
        return [units.plural(int(system.number(name)), noun)] if system.number(name) > 0 else []

    rows = system.all_rows
    starts = [str(file.provenance["run"].get("started", "")) for file in system.files]
    days = sorted({time[:10] for time in starts + [row.started for row in rows] if time})
    when = f" from {days[0]} to {days[-1]}" if days[1:] else f" on {days[0]}" if days else ""
    nodes = max((row.nodes for row in rows), default=1)
    where = "one node" if nodes == 1 else f"up to {nodes} nodes"
    cpu = count("cpu_sockets", "socket") + count("cpu_cores", "core")
    parts = [f"the processor {one}{_bracketed(cpu)}" for one in _facts(system, "machine", cpu="{}")]
    parts += size("memory_bytes", "{} of memory")
    if any(row.on_gpu for row in rows):
        gpu = size("gpu_memory_bytes", "{}") + _facts(system, "machine", gpu_driver="driver {}")
        parts += [one + _bracketed(gpu) for one in _facts(system, "machine", gpu="the GPU {}")]
    parts += _facts(system, "machine", device="the offload device {}")
    node = "It" if nodes == 1 else "The first node"
    system_software = "".join(_facts(system, "machine", os=", and ran {}"))
    return [
        "The results" + f" for {system.name}" * named + f" were measured on {where}{when}.",
        f"{node} had {names.joined(parts)}{system_software}." * bool(parts),
        "The nodes and their network were simulated, so the times are no real cluster's."
        * system.simulated,
    ]


def _build(system: System, rows: list[Row]) -> list[str]:
    program = " ".join(["oxbench", *_facts(system, "build", version="{}", commit="(commit {})")])
    flags = _bracketed(_facts(system, "build", flags="{}"))
    source = _bracketed(_facts(system, "build", kokkos_source="{}"))
    tools = [one + flags for one in _facts(system, "build", compiler="{}")]
    tools += [one + source for one in _facts(system, "build", kokkos="Kokkos {}")]
    tools += _facts(system, "build", cuda="CUDA {}")
    tools += _facts(system, "build", mpi="{}") * any(row.ranks > 1 for row in rows)
    backends = distinct(row.backend for row in rows)
    threads = [row.threads for row in rows if is_threaded(row.device, row.backend)]
    counts = [f"{_span(threads)} thread{'s' * (max(threads) > 1)} per rank"] if threads else []
    if any(row.ranks > 1 for row in rows):
        counts.append(f"{_span(row.ranks for row in rows)} MPI ranks")
    vendor = [row for row in rows if row.variant == "vendor" and not row.is_custom]
    libraries = distinct(re.split(",| via ", row.implementation)[0] for row in vendor)
    handicaps = Counter(note for row in vendor for note in row.handicaps)
    return [
        f"The benchmark was {program}" + f", built with {names.joined(tools)}" * bool(tools) + ".",
        f"It ran on the backend{'s' * bool(backends[1:])} {names.joined(backends)}"
        f"{_bracketed(counts)}." * bool(backends),
        f"Its kernels were measured beside {names.joined(libraries)}." * any(libraries),
        *(f"In {units.plural(n, 'result')}, {MEANINGS[note]}." for note, n in handicaps.items()),
    ]


def _sampling(rows: list[Row]) -> list[str]:
    turns = [row for row in rows if row.is_burn_in]
    timed = [row for row in rows if row.samples > 0 and not row.is_burn_in]
    sentences = [f"In a burn-in, each of {units.plural(len(turns), 'turn')} gives its mean time."]
    sentences *= bool(turns)
    if not timed:
        return sentences
    seconds = [row.sampled_s for row in timed]
    over = f", taken over {_span(seconds, units.seconds)}" if all(s > 0 for s in seconds) else ""
    samples = _span(row.samples for row in timed)
    lacking = sum(not row.has_interval for row in timed)
    return [
        f"Each measured time is the median of {samples} sample{'s' * (samples != '1')}{over}.",
        "Its 95% confidence interval comes from their order statistics." * (lacking < len(timed)),
        f"For {units.plural(lacking, 'result')} with too few samples for an interval, an "
        f"uncertainty of {units.percent(ASSUMED_NOISE)} is assumed." * bool(lacking),
        _repeats(timed),
        *sentences,
    ]


def _repeats(rows: list[Row]) -> str:
    passes = Counter(row.case for row in rows).values()
    repeated = [count for count in passes if count > 1]
    once = "measured once, so their intervals do not cover the variation between runs."
    if not repeated:
        return f"The cases were {once}"
    verb = "were" if repeated[1:] else "was"
    all_repeated = len(repeated) == len(passes)
    which = "Each case was" if all_repeated else f"Of {len(passes)} cases, {len(repeated)} {verb}"
    return (
        f"{which} measured {_span(repeated)} times, and the median of those times is reported, "
        "with an interval that spans all of theirs."
        + f" The others were {once}"
        * (not all_repeated)
    )


def _validation(system: System, rows: list[Row]) -> list[str]:
    unchecked = sum(row.has("no-reference") for row in rows)
    errors = [
        error
        for file in system.files
        for row, error in zip(file.rows, file.columns.get("error", ()))
        if row.measured and 0 < error < math.inf
    ]
    share = math.ceil(100 * max(errors, default=0))
    worst = f", with errors of at most {share}% of the tolerance" * bool(errors)
    checked = len(rows) - unchecked
    freivalds = any(row.kernel == "gemm" and not row.is_custom for row in rows)
    results = units.plural(checked, "result")
    return [
        f"The output of the timed code passed validation in {results}{worst}." * bool(checked),
        "Matrix products were validated with Freivalds' check." * freivalds,
        f"There was no reference to validate {units.plural(unchecked, 'result')} against."
        * bool(unchecked),
    ]


def _omissions(system: System, rows: list[Row]) -> list[str]:
    disturbed = Counter(row.disturbances[0] for row in rows if row.disturbances)
    skipped = sum(row.status == "skipped" for row in system.all_rows)
    failed = len(system.all_rows) - len(rows) - skipped
    missing = sum(file.planned - file.done for file in system.files)
    return [
        *(
            f"The analysis leaves out {units.plural(count, 'result')}, since {MEANINGS[note]}."
            for note, count in disturbed.items()
        ),
        f"In addition, {units.plural(failed, 'result')} failed." * bool(failed),
        f"The benchmark skipped {units.plural(skipped, 'case')}." * bool(skipped),
        f"The run ended before {units.plural(missing, 'planned case')}." * bool(missing),
    ]
