"""Puts findings into sentences and tables. Nothing is computed here."""

from __future__ import annotations

from oxbench.document import Section
from oxbench.findings import Findings
from oxbench.wording import burn_in, health, machine, network, offload, rates, scaling, trust


def summary(findings: Findings) -> list[Section]:
    """What went wrong comes first, then the answers; a section without data is left out."""
    sections = [
        health.overview(findings),
        health.problems(findings.problems, "failed"),
        trust.left_out(findings),
        health.node_check(findings.node_check),
        network.links(findings.links),
        *map(burn_in.burn_in, findings.burn_ins),
        health.trends(findings.trends),
        rates.best_rates(findings.best_rates),
        burn_in.energy(findings.energy),
        network.messages(findings.network),
        machine.roofline(findings.roofline),
        offload.break_even(findings.break_even),
        offload.reuse(findings.reuse),
        offload.launch(findings.launch),
        scaling.scaling(findings.scaling),
        machine.devices(findings),
        machine.probes(findings.probes),
        rates.steps(findings.steps),
        rates.peers(findings.peers),
        trust.withheld(findings.withheld),
        health.problems(findings.problems, "skipped"),
        health.cautions(findings.cautions),
    ]
    return [section for section in sections if section.blocks]
