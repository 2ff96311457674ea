"""The sentences that open a summary: how fast, when the GPU pays, how it scales, what is wrong."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Protocol, TypeVar

from oxbench import units
from oxbench.document import Block, Section, table
from oxbench.findings import Findings
from oxbench.findings.break_even import BreakEven
from oxbench.findings.headline import Headline, Side
from oxbench.findings.scaling import ScalingCurve
from oxbench.findings.sweep_pairs import BEST_CPU
from oxbench.grouping import distinct, group_by
from oxbench.wording import names, offload, scaling
from oxbench.wording.network import end_name
from oxbench.wording.notes import MEANINGS

_MOST_NAMED = 3


class _OfKernel(Protocol):
    @property
    def kernel(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def kind(self) -> str: ...


_T = TypeVar("_T", bound=_OfKernel)


def answer(findings: Findings) -> Section:
    sentences = [
        _machine(findings),
        *map(_speed, _representatives(findings.headlines)),
        *_break_evens(findings.break_even),
        _scaling(findings.scaling),
        _health(findings),
    ]
    return Section(findings.name, [sentence for sentence in sentences if sentence])


def side_by_side(headlines: list[Headline]) -> Section:
    def cells(side: Side | None, line: Headline) -> list[str]:
        if side is None:
            return ["", ""]
        vendor = " (vendor)" if side.variant == "vendor" else ""
        return [_rate(side, line), names.size(line.kind, side.shape) + vendor]

    rows = [
        [f"{one.kernel} {one.type}", *cells(one.cpu, one), *cells(one.gpu, one), _times(one)]
        for one in headlines
    ]
    header = ["kernel", "CPU", "at size", "GPU", "at size", "GPU / CPU"]
    caption = "The faster of oxbench and the vendor's library, without copies or in-cache rates."
    blocks: list[Block] = [table(header, "lrlrlr", rows, caption)]
    return Section(
        "The GPU's lead", blocks if any(one.cpu and one.gpu for one in headlines) else []
    )


def _representatives(found: Sequence[_T]) -> list[_T]:
    """A kernel of the user's, one that memory limits, and one that arithmetic does."""

    def preference(one: _T) -> tuple[bool, bool]:
        return (one.type != "f64", one.kernel not in ("triad", "gemm"))

    by_kind = group_by(found, lambda one: one.kind)
    kinds = [kind for kind in ("custom", "vector", "matrix") if kind in by_kind]
    return [min(by_kind[kind], key=preference) for kind in kinds]


def _listed(items: list[str]) -> str:
    if len(items) > _MOST_NAMED + 1:
        items = [*items[:_MOST_NAMED], f"{len(items) - _MOST_NAMED} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _machine(findings: Findings) -> str:
    system, facts = findings.system, findings.provenance["machine"]
    cores = system.number("cpu_cores")
    text = f"The processor is {system.cpu}" + (f", with {cores:.0f} cores" if cores > 0 else "")
    if "gpu" in facts and any(row.on_gpu for row in system.all_rows):
        text += f", and the GPU is {system.gpu}"
    elif "device" in facts:
        text += f", and the SYCL device is {facts['device']}"
    if not system.simulated:
        return f"{text}."
    return (
        "This cluster is simulated. Its network is a model, and its nodes took turns on one real "
        f"core, so nothing below is a verdict on a real machine. {text}."
    )


def _rate(side: Side, line: Headline) -> str:
    if line.unit.startswith("G") and side.rate >= 10_000:
        return f"{units.number(side.rate / 1000)} T{line.unit[1:]}"
    return f"{units.number(side.rate)} {line.unit}"


def _times(line: Headline) -> str:
    return units.ratio(line.speedup) if line.cpu and line.gpu else ""


def _speed(line: Headline) -> str:
    def rate(side: Side) -> str:
        size = "" if line.kind == "vector" else f" at size {names.size(line.kind, side.shape)}"
        return _rate(side, line) + size

    purposes = {"vector": "memory bandwidth", "matrix": "matrix arithmetic"}
    subject = f"In {purposes.get(line.kind, 'your kernel')} ({line.kernel}, {line.type}),"
    if not (line.cpu and line.gpu):
        (only,) = filter(None, (line.cpu, line.gpu))
        return f"{subject} it reaches {rate(only)} on {only.hardware}."
    gpu = "the GPU is" if line.gpu.row.ranks == 1 else f"{line.gpu.hardware} are"
    return (
        f"{subject} {gpu} {_times(line)} times as fast as {line.cpu.hardware}: {rate(line.gpu)} "
        f"against {rate(line.cpu)}."
        + " That is only part of the CPU, which flatters the GPU."
        * line.cpu.part_of_cpu
    )


def _break_evens(found: list[BreakEven]) -> list[str]:
    fair = [one for one in found if one.against == BEST_CPU and one.launch == "fenced"]
    sentences = []
    for chosen in _representatives(fair):
        modes = {
            one.data: one for one in fair if (one.kernel, one.type) == (chosen.kernel, chosen.type)
        }
        copied = next((modes[name] for name in ("pinned", "pageable") if name in modes), None)
        clauses = []
        if "resident" in modes:
            clauses.append(f"{_wins(modes['resident'])} if the data stays on it")
        if copied:
            clauses.append(f"{_wins(copied)} if each call copies from {copied.data} memory")
        if clauses:
            noun = offload.device_noun(chosen)
            sentences.append(f"For {chosen.kernel}, the {noun} {', and '.join(clauses)}.")
    return sentences


def _wins(found: BreakEven) -> str:
    def size(n: int) -> str:
        forms = {"vector": "{} elements", "matrix": "order {}"}
        return forms.get(found.kind, "size {}").format(units.count(n))

    if found.verdict == "never":
        return f"does not win at {size(found.largest)}"
    wins = "wins" if found.high is not None else "may win, within the noise,"
    return f"{wins} {'already at' if found.verdict == 'always' else 'from'} {size(found.size or 0)}"


def _scaling(curves: list[ScalingCurve]) -> str:
    if not curves:
        return ""
    widest = max(scaling.by_study(curves), key=lambda same: max(c.points[-1].count for c in same))
    by_size = sorted(widest, key=lambda curve: (curve.points[-1].count, curve.shape), reverse=True)
    clauses = [
        f"{curve.kernel} keeps {units.percent(curve.points[-1].efficiency.value)} of the ideal "
        f"speed on {curve.points[-1].count} {curve.over}"
        for curve in _representatives(by_size)
    ]
    first = widest[0]
    return f"{scaling.study(first)}, from {scaling.baseline(first)}: {_listed(clauses)}."


def _faults(findings: Findings) -> list[str]:
    failed = sum(row.status == "failed" for row in findings.system.all_rows)
    faults = [f"{units.plural(failed, 'row')} failed"] if failed else []
    if hosts := distinct(outlier.host for outlier in findings.node_check.outliers):
        faults.append(f"ranks lag or fail on {_listed(hosts)}")
    if links := distinct(" to ".join(map(end_name, fault.ends)) for fault in findings.links.faults):
        faults.append(f"the network is slow or faulty at {_listed(links)}")
    gpus = (gpu for burn_in in findings.burn_ins for gpu in burn_in.gpus)
    if damaged := distinct(gpu.host for gpu in gpus if gpu.ecc_errors > 0):
        faults.append(f"a GPU has uncorrected memory errors on {_listed(damaged)}")
    return faults


def _health(findings: Findings) -> str:
    counts = Counter(row.status for row in findings.system.all_rows)
    if faults := _faults(findings):
        text = f"Something is wrong: {'; '.join(faults)}."
    elif counts["ok"]:
        passed = "the one result" if counts["ok"] == 1 else f"all {counts['ok']} results"
        compared = f", and none of {findings.node_check.hosts} hosts lags"
        text = f"No fault was found: {passed} passed validation"
        text += compared * (findings.node_check.hosts > 1) + "."
    else:
        text = "Nothing was measured."
    if disturbed := sum(one.rows for one in findings.left_out):
        text += f" Left out of these figures: {units.plural(disturbed, 'disturbed row')}."
    if counts["skipped"]:
        text += f" Skipped: {units.plural(counts['skipped'], 'row')}."
    if count := findings.cautions.get("small-tile"):
        text += (
            f" Caution: in {units.plural(count, 'row')} with the note small-tile, "
            f"{MEANINGS['small-tile']}. The GPU can do more than those rates show."
        )
    return text
