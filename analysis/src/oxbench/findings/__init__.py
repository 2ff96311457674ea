"""What the rows of one system show. The terminal, the JSON and the page all start from here."""

from __future__ import annotations

from dataclasses import dataclass, field

from oxbench.findings.break_even import BreakEven, find_break_even
from oxbench.findings.burn_in import BurnIn, find_burn_ins
from oxbench.findings.devices import Device, find_devices
from oxbench.findings.energy import Energy, find_energy
from oxbench.findings.headline import Headline, find_headlines
from oxbench.findings.launch import LaunchCost, find_launch_costs
from oxbench.findings.network import MessageCurve, find_message_curves
from oxbench.findings.peers import (
    PeerRatios,
    Steps,
    find_peer_ratios,
    find_steps,
    withheld_peer_ratios,
)
from oxbench.findings.probes import Probes, read_probes
from oxbench.findings.problems import Problem, count_cautions, find_problems
from oxbench.findings.rates import BestRate, find_best_rates
from oxbench.findings.reuse import Reuse, find_reuse
from oxbench.findings.roofline import RooflinePoint, find_roofline_points
from oxbench.findings.scaling import ScalingCurve, find_scaling, withheld_from_scaling
from oxbench.findings.sweep_pairs import find_sweep_pairs
from oxbench.findings.trust import LeftOut, Withheld, find_left_out
from oxbench.results.reading import Provenance
from oxbench.results.systems import System
from oxbench.topics.health import Health, find_health
from oxbench.topics.health.links import LinkCheck
from oxbench.topics.health.outliers import NodeCheck
from oxbench.topics.health.trends import Trend, find_trends


@dataclass(frozen=True)
class Findings:
    system: System = field(repr=False)
    name: str
    files: list[str]
    provenance: Provenance
    best_rates: list[BestRate]
    break_even: list[BreakEven]
    reuse: list[Reuse]
    launch: list[LaunchCost]
    peers: list[PeerRatios]
    steps: list[Steps]
    scaling: list[ScalingCurve]
    node_check: NodeCheck
    devices: list[Device]
    roofline: list[RooflinePoint]
    probes: Probes
    problems: list[Problem]
    cautions: dict[str, int]
    left_out: list[LeftOut]
    withheld: list[Withheld]
    network: list[MessageCurve]
    links: LinkCheck
    burn_ins: list[BurnIn]
    energy: list[Energy]
    trends: list[Trend]
    headlines: list[Headline]
    health: Health


def conclude(system: System) -> Findings:
    sweep_pairs = find_sweep_pairs(system)
    devices = find_devices(system)
    health, node_check, links = find_health(system)
    return Findings(
        system=system,
        name=system.name,
        files=[str(file.path) for file in system.files],
        provenance=system.provenance,
        best_rates=find_best_rates(system),
        break_even=find_break_even(sweep_pairs),
        reuse=find_reuse(sweep_pairs),
        launch=find_launch_costs(system.rows, devices),
        peers=find_peer_ratios(system.rows),
        steps=find_steps(system.rows),
        scaling=find_scaling(system.rows),
        node_check=node_check,
        devices=devices,
        roofline=find_roofline_points(system, devices),
        probes=read_probes(devices),
        problems=find_problems(system.all_rows),
        cautions=count_cautions(system.all_rows),
        left_out=find_left_out(system),
        withheld=[*withheld_peer_ratios(system.rows), *withheld_from_scaling(system.rows)],
        network=find_message_curves(system.rows),
        links=links,
        burn_ins=find_burn_ins(system.files),
        energy=find_energy(system.measured_rows),
        trends=find_trends(node_check),
        headlines=find_headlines(system),
        health=health,
    )
