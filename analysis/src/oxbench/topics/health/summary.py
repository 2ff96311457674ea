"""The verdict on health and what lies behind it, as the summary words them."""

from dataclasses import dataclass, field

from oxbench.grouping import distinct
from oxbench.render import names, units
from oxbench.render.document import Section, table
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.findings import Placed, TopicFindings
from oxbench.topics.health import judge
from oxbench.topics.health.burn_in import find_burn_ins
from oxbench.topics.health.burn_in_wording import burn_in
from oxbench.topics.health.link_wording import links
from oxbench.topics.health.outliers import LEAST_LAG, NodeCheck, Outlier
from oxbench.topics.health.parts import HARDWARE
from oxbench.topics.health.trends import Trend, find_trends
from oxbench.topics.health.verdict import FAIL, PASS, Verdict
from oxbench.topics.health.wording import fault_lines, fault_texts, judged_parts, open_questions
from oxbench.topics.run.summary import caveats


@dataclass(frozen=True)
class Health:
    verdict: str
    faults: list[str]
    open_questions: list[str]
    table: Verdict = field(repr=False)


class Findings(TopicFindings):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        verdict, self.node_check, self.links = judge(system.machines, [])
        self.health = Health(
            verdict.outcome, fault_lines(verdict), open_questions(verdict), verdict
        )
        self.burn_ins = find_burn_ins(system.files)
        self.trends = find_trends(self.node_check)

    def answer(self) -> list[str]:
        return [_verdict(self) + caveats(self.system)]

    def sections(self) -> Placed:
        return [
            (10, faults(self.health.table)),
            (40, node_check(self.node_check)),
            (50, links(self.links)),
            *((60, burn_in(one)) for one in self.burn_ins),
            (70, trends(self.trends)),
        ]


def node_check(check: NodeCheck) -> Section:
    where = units.plural(check.hosts, "host")
    if check.gpus:
        where += f" and {units.plural(check.gpus, 'GPU')}"
    compared = f"The comparison covers {units.plural(check.cases, 'replicated case')} on {where}."
    if not check.outliers:
        verdict = (
            "No rank is slower than others on the same kind of hardware, or than its own earlier "
            f"runs, by over {units.percent(LEAST_LAG)} and by more than chance explains. {compared}"
        )
        return Section("Outliers", [verdict] if check.hosts else [])
    header = ["host", "ranks", "time / median", "kernels", "when", "GPU"]
    rows = [_outlier(outlier) for outlier in check.outliers]
    caption = (
        "These ranks failed, or are slower than others on the same kind of hardware, or than their "
        f"own earlier runs. {compared}"
    )
    return Section("Outliers", [table(header, "llrlll", rows, caption)], warning=True)


def trends(found: list[Trend]) -> Section:
    rows = [
        [
            trend.host,
            units.ratio(trend.drift),
            units.ratio(trend.latest),
            trend.kernel,
            str(trend.runs),
            " to ".join(distinct(when[:10] for when in (trend.first_run, trend.last_run))),
            trend.gpu_uuid,
        ]
        for trend in found
    ]
    header = ["host", "drift", "latest", "kernel", "runs", "when", "GPU"]
    caption = (
        "A ratio below 1 means that the node has become slower. Drift compares the last third of "
        "its runs with the first third, and latest compares its last run with all earlier ones. "
        "Each line shows the node's worst case."
    )
    return Section("Trends", [table(header, "lrrlrll", rows, caption)])


def _outlier(outlier: Outlier) -> list[str]:
    state = (
        ("link x{:.0f}", outlier.gpu_link_width),
        ("{:.0f} MHz", outlier.gpu_clock_mhz),
        ("{:.0f} C", outlier.gpu_temperature_c),
    )
    readings = ", ".join(form.format(value) for form, value in state if value > 0)
    against = {"history": ", against its earlier runs", "first turns": ", against its first turns"}
    return [
        outlier.host,
        ", ".join(map(str, outlier.ranks)),
        "failed" if outlier.failed else units.ratio(outlier.slowdown),
        ", ".join(outlier.kernels) + against.get(outlier.against, ""),
        " to ".join(distinct(when[:10] for when in (outlier.first_seen, outlier.last_seen))),
        f"{outlier.gpu_uuid} {readings}".strip(),
    ]


def faults(verdict: Verdict) -> Section:
    rows = [
        [f"{part.kind} {part.name}", fault_texts(verdict.parts[part])[0]]
        for part in verdict.failing
        if part.kind in HARDWARE
    ]
    return Section("Faults", [table(["part", "what"], "ll", rows)], warning=True)


def _validated(rows: list[Row]) -> str:
    if unchecked := sum(row.has("no-reference") for row in rows):
        passed = f"{len(rows) - unchecked} of {units.plural(len(rows), 'result')} passed validation"
        return f"{passed}, and {unchecked} had no reference to be checked against"
    return (
        f"all {len(rows)} results passed validation"
        if rows[1:]
        else "the one result passed validation"
    )


def _verdict(findings: Findings) -> str:
    verdict, rows = findings.health.table, findings.system.all_rows
    if findings.health.verdict == FAIL:
        failed = sum(row.status == "failed" for row in rows)
        clauses = [f"{units.plural(failed, 'result')} failed"] if failed else []
        if parts := [f"{p.kind} {p.name}" for p in verdict.failing if p.kind in HARDWARE]:
            clauses.append(f"{names.listed(parts)} {'are' if parts[1:] else 'is'} not sound")
        unfinished = "" if verdict.finished else " The run is unfinished."
        return f"Something is wrong: {'; '.join(clauses) or 'see the faults below'}.{unfinished}"
    passed = [row for row in rows if row.status == "ok"]
    if not passed:
        return "Nothing was measured." + " The run is unfinished." * (not verdict.finished)
    text = _validated(passed)
    if findings.system.simulated:
        return f"{text.capitalize()}."
    if findings.health.verdict == PASS:
        return f"No fault was found in {judged_parts(verdict)}: {text}."
    return f"There is no verdict on health, though {text}. {findings.health.open_questions[0]}"
