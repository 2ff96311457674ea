"""What was run, and whether it can be trusted."""

from __future__ import annotations

from collections import Counter

from oxbench import units
from oxbench.document import Block, Section, table
from oxbench.findings import Findings
from oxbench.findings.outliers import LEAST_LAG, NodeCheck, Outlier
from oxbench.findings.problems import Problem
from oxbench.wording import names

_CAUTIONS = {
    "in-cache": "the arrays fit the caches, so this is not the memory's rate",
    "noisy": "the interval is wider than 5% of the median",
    "few-samples": "no interval was measured, so 10% is assumed",
    "throttled": "power or heat held the GPU's clock down",
    "oversubscribed": "more threads than processors",
    "narrow-binding": "the launcher bound each rank to one core, and left cores idle",
    "shared-gpu": "ranks shared a GPU",
    "reference-blas": "the unoptimised reference BLAS ran, and does not count as the vendor",
    "no-vendor-library": "Kokkos Kernels ran its own code, which does not count as the vendor",
}


def overview(findings: Findings) -> Section:
    system, build = findings.system, findings.provenance["build"]
    cores = system.number("cpu_cores")
    hardware = system.cpu + (f", {cores:.0f} cores" if cores > 0 else "")
    if "gpu" in findings.provenance["machine"]:
        hardware += f"; {system.gpu}"
    tools = (("", "compiler"), ("Kokkos ", "kokkos"), ("CUDA ", "cuda"))
    built = ", ".join(f"{prefix}{build[name]}" for prefix, name in tools if build.get(name))
    counts = Counter(row.status for row in system.all_rows)
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    files = findings.files[0] if len(findings.files) == 1 else f"{len(findings.files)} files"
    lines: list[Block] = [f"{hardware}.", f"{built}."] if built else [f"{hardware}."]
    lines.append(f"Rows in {files}: {tally or 'none'}.")
    return Section(findings.name, lines)


def problems(found: list[Problem], status: str) -> Section:
    failed = status == "failed"
    rows = [
        [str(len(problem.cases)), names.cases(problem.cases), problem.message]
        for problem in found
        if (problem.status == "failed") == failed
    ]
    blocks: list[Block] = [table(["rows", "cases", "why"], "rll", rows)] if rows else []
    return Section(status.capitalize(), blocks, warning=failed)


def cautions(counts: dict[str, int]) -> Section:
    rows = [[str(count), note, _CAUTIONS.get(note, "")] for note, count in counts.items()]
    return Section("Notes", [table(["rows", "note", "meaning"], "rll", rows)] if rows else [])


def node_check(check: NodeCheck) -> Section:
    where = units.plural(check.hosts, "host")
    if check.gpus:
        where += f" and {units.plural(check.gpus, 'GPU')}"
    compared = f"Compared: {units.plural(check.cases, 'replicated case')} on {where}."
    if not check.outliers:
        verdict = (
            f"No rank lags the median of like hardware by over {units.percent(LEAST_LAG)} and "
            f"beyond the others' spread. {compared}"
        )
        return Section("Outliers", [verdict] if check.cases else [])
    header = ["host", "ranks", "time / median", "in", "GPU"]
    rows = [_outlier(outlier) for outlier in check.outliers]
    caption = f"These fail, or lag the median of like hardware. {compared}"
    return Section("Outliers", [table(header, "llrll", rows, caption)], warning=True)


def _outlier(outlier: Outlier) -> list[str]:
    state = (
        ("link x{:.0f}", outlier.gpu_link_width),
        ("{:.0f} MHz", outlier.gpu_clock_mhz),
        ("{:.0f} C", outlier.gpu_temperature_c),
    )
    readings = ", ".join(form.format(value) for form, value in state if value > 0)
    return [
        outlier.host,
        ", ".join(map(str, outlier.ranks)),
        "failed" if outlier.failed else units.ratio(outlier.slowdown),
        ", ".join(outlier.kernels),
        f"{outlier.gpu_uuid} {readings}".strip(),
    ]
