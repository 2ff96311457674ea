"""The sections of a summary, in their order."""

from __future__ import annotations

from dataclasses import replace

from oxbench.findings import Findings
from oxbench.render.document import Section
from oxbench.wording import (
    answer,
    burn_in,
    health,
    machine,
    network,
    offload,
    rates,
    scaling,
    trust,
)


def summary(findings: Findings) -> list[Section]:
    """The answer comes first, then what went wrong; a section without data is left out."""
    sections = [
        answer.answer(findings),
        health.faults(findings.health.table),
        health.problems(findings.problems, "failed"),
        trust.left_out(findings),
        health.node_check(findings.node_check),
        network.links(findings.links),
        *map(burn_in.burn_in, findings.burn_ins),
        health.trends(findings.trends),
        answer.side_by_side(findings.headlines),
        rates.best_rates(findings.best_rates),
        burn_in.energy(findings.energy),
        network.messages(findings.network),
        machine.roofline(findings.roofline),
        offload.break_even(findings.break_even),
        replace(offload.reuse(findings.reuse), detail=True),
        replace(offload.launch(findings.launch), detail=True),
        scaling.scaling(findings.scaling),
        replace(machine.devices(findings), detail=True),
        replace(machine.probes(findings.probes), detail=True),
        replace(rates.steps(findings.steps), detail=True),
        rates.peers(findings.peers),
        trust.withheld(findings.withheld),
        health.problems(findings.problems, "skipped"),
        health.cautions(findings.cautions),
        health.overview(findings),
    ]
    return [section for section in sections if section.blocks]
