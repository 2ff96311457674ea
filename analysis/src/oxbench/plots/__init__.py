"""The plots of the report, one module per family. Importing this imports Matplotlib."""

from __future__ import annotations

from dataclasses import replace

from oxbench.findings import Findings
from oxbench.plots import network, offload, over_time, probes, rates, roofline, scaling
from oxbench.render.canvas import Plot

_FAMILIES = (
    ("Rate against size", rates.against_size),
    ("CPU against GPU", offload.break_even),
    ("Reuse", offload.reuse),
    ("Upload, kernel and download", offload.phases),
    ("Launch cost", offload.launch),
    ("Scaling", scaling.curves),
    ("Outliers", scaling.node_check),
    ("Trends", over_time.trends),
    ("Network", network.messages),
    ("Links", network.matrices),
    ("Burn-in", over_time.burn_ins),
    ("Rooflines", roofline.rooflines),
    ("Probes", probes.probes),
)


def families(found: list[Findings]) -> list[tuple[str, list[Plot]]]:
    """By title; those without data are left out. Only the bars show systems together."""
    listed = [("Backends side by side", rates.side_by_side(found))]
    for findings in found:
        for title, family in _FAMILIES:
            plots = family(findings)
            if len(found) > 1:
                title = f"{title}: {findings.name}"
                plots = [replace(plot, name=f"{findings.name} {plot.name}") for plot in plots]
            listed.append((title, plots))
    return [(title, plots) for title, plots in listed if plots]
