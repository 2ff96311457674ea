"""The latest results in Prometheus' text format, as node_exporter's textfile collector reads it."""

import math
from collections.abc import Iterator

from oxbench.render.terminal import printable
from oxbench.results.lines import ExportLine, lines
from oxbench.results.rows import CASE_COLUMNS, DISTURBANCES, unix_time
from oxbench.results.systems import System

_HARDWARE = ("host", "gpu_uuid", "rank", "peer_host", "peer_gpu_uuid", "peer_rank")
_CASE = tuple(name for name in CASE_COLUMNS if name not in ("size", "device", "kind"))
_LABELS = (*_HARDWARE, *_CASE, "options_key", "burn_in", "label")
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"'})
# For each field: the metric, the factor to its base unit, and its help.
_METRICS = {
    "ok": ("ok", 1, "1 if it was measured, and nothing failed in its latest file"),
    "disturbed": ("disturbed", 1, "1 if the row was busy, oversubscribed or unoptimised"),
    "timestamp": ("start_time_seconds", 1, "When the case began, in Unix time"),
    "time_median_s": ("call_seconds", 1, "The median time of a call"),
    "gflops": ("flops_per_second", 1e9, "The rate of arithmetic"),
    "gbytes_per_s": ("bytes_per_second", 1e9, "The bandwidth"),
    "latency_s": ("latency_seconds", 1, "The time of one message or reduction"),
    "power_w": ("power_watts", 1, "The mean power while sampling"),
    "energy_j": ("call_energy_joules", 1, "The energy of a call"),
    "gpu_clock_mhz": ("gpu_clock_hertz", 1e6, "The multiprocessor clock"),
    "gpu_temperature_c": ("gpu_temperature_celsius", 1, "The GPU's temperature"),
    "gpu_throttled": ("gpu_throttled", 1, "1 if power or heat held the clock down"),
    "gpu_ecc_errors": ("gpu_ecc_errors", 1, "Uncorrected errors since the driver was loaded"),
    "gpu_ecc_corrected": ("gpu_ecc_corrected", 1, "Corrected memory errors"),
    "gpu_link_width": ("gpu_link_width", 1, "PCIe lanes"),
    "gpu_link_generation": ("gpu_link_generation", 1, "The PCIe generation"),
    "gpu_link_replays": ("gpu_link_replays", 1, "PCIe replays during the row"),
    "gpu_thermal_slowdown": ("gpu_thermal_slowdown", 1, "1 if heat held the clock down"),
    "gpu_hardware_slowdown": ("gpu_hardware_slowdown", 1, "1 if an alarm held the clock down"),
    "gpu_remapped_rows": ("gpu_remapped_rows", 1, "Rows of memory that the GPU has replaced"),
    "busy": ("busy", 1, "1 if other work disturbed this rank"),
}


def to_prometheus(systems: list[System], pers: list[str]) -> str:
    return "".join(f"{text}\n" for per in pers for text in _families(per, _latest(systems, per)))


def _latest(systems: list[System], per: str) -> dict[str, ExportLine]:
    """The format allows one value for each set of labels."""
    latest: dict[str, ExportLine] = {}
    # A later pass or burn-in row of the same file must not hide a failure.
    failed = set()
    for line in lines(systems, per):
        labels = _labels(line)
        if line["started"] >= latest.get(labels, line)["started"]:
            latest[labels] = line
        if line["status"] == "failed":
            failed.add((labels, line["file"]))
    for labels, line in latest.items():
        line["ok"] = line["status"] == "ok" and (labels, line["file"]) not in failed
        line["disturbed"] = any(note in DISTURBANCES for note in line["notes"].split(";"))
        line["timestamp"] = unix_time(line["started"])
    return latest


def _labels(line: ExportLine) -> str:
    line["burn_in"] = "" if math.isnan(line["duration_s"]) else "true"
    line["parameter"] = "" if math.isnan(line["parameter"]) else f"{line['parameter']:.17g}"
    values = ((name, printable(str(line.get(name, "")))) for name in _LABELS)
    return ",".join(f'{name}="{value.translate(_ESCAPES)}"' for name, value in values if value)


def _families(per: str, series: dict[str, ExportLine]) -> Iterator[str]:
    for field, (metric, factor, meaning) in _METRICS.items():
        name = f"oxbench_{per}_{metric}"
        values = ((labels, line.get(field, math.nan) * factor) for labels, line in series.items())
        samples = [f"{name}{{{labels}}} {v:.15g}" for labels, v in values if math.isfinite(v)]
        if samples:
            yield from (f"# HELP {name} {meaning}.", f"# TYPE {name} gauge", *samples)
