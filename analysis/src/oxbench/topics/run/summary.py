"""The machine, the build, and what was kept out of the findings."""

from collections import Counter

from oxbench.grouping import group_by
from oxbench.render import names, units
from oxbench.render.document import Block, Section, table
from oxbench.render.notes import MEANINGS
from oxbench.results import cores
from oxbench.results.rows import Case
from oxbench.results.systems import System
from oxbench.topics.findings import TOO_NOISY, Placed, TopicFindings, Withheld
from oxbench.topics.run.left_out import LeftOut, Problem, count_notes, find_left_out, find_problems
from oxbench.topics.run.remedies import remedy_sentences
from oxbench.topics.scaling.curves import SIZES_DIFFER, withheld_from_scaling
from oxbench.topics.speed.vendor import withheld_vendor_ratios

_REASONS = MEANINGS | {
    TOO_NOISY: "the times vary too much",
    SIZES_DIFFER: "give every count of threads the same --size",
}


class Findings(TopicFindings):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.name = system.name
        self.files = [str(file.path) for file in system.files]
        self.provenance = system.provenance
        self.problems = find_problems(system.all_rows)
        self.cautions = count_notes(system.all_rows)
        self.left_out = find_left_out(system)
        self.withheld = [*withheld_vendor_ratios(system.rows), *withheld_from_scaling(system.rows)]

    def answer(self) -> list[str]:
        return [_machine(self)]

    def sections(self) -> Placed:
        disturbed = left_out(self)
        return [
            (20, problems(self.problems, "failed")),
            (30 if disturbed.warning else 935, disturbed),
            (910, withheld(self.withheld)),
            (920, problems(self.problems, "skipped")),
            (930, cautions(self.cautions)),
            (940, overview(self)),
        ]


def left_out_sentence(one: LeftOut) -> str:
    results = units.plural(one.rows, "result")
    return f"The figures leave out {results} with the note {one.note}: {MEANINGS[one.note]}."


def left_out(findings: Findings) -> Section:
    blocks: list[Block] = [left_out_sentence(one) for one in findings.left_out]
    lost = [[line, one.note] for one in findings.left_out for line in _by_kernel(one.cases)]
    if lost:
        caption = "These cases were disturbed every time, so no ratio or verdict uses them."
        blocks.append(table(["cases", "note"], "ll", lost, caption))
        if any(case.kernel == "links" for one in findings.left_out for case in one.cases):
            blocks.append("Links are the exception: they are still judged, with more tolerance.")
    elif blocks:
        blocks.append(
            "Each of these cases also ran undisturbed, and the findings use those results."
        )
    many = findings.system.much_disturbed
    return Section("Disturbed results", blocks, warning=many, footnote=not many)


def withheld(found: list[Withheld]) -> Section:
    rows = [
        [one.finding, line, f"{one.why}: {_REASONS[one.why]}"]
        for one in found
        for line in _by_kernel(one.cases)
    ]
    caption = "These figures would mislead, so they are not given."
    return Section("Withheld", [table(["figure", "cases", "why"], "lll", rows, caption)])


def _by_kernel(cases: list[Case]) -> list[str]:
    groups = group_by(cases, lambda case: (case.kernel, case.type, case.backend))
    return [names.cases(same) for same in groups.values()]


def _machine(findings: Findings) -> str:
    system, facts = findings.system, findings.provenance["machine"]
    of_cpu, of_gpu = (
        (f" of {one.name}" for one in system.machines) if system.machines[1:] else ("", "")
    )
    text = f"The processor{of_cpu} is {system.cpu}{_cores(system)}"
    if "gpu" in facts and any(row.on_gpu for row in system.all_rows):
        text += f", and the GPU{of_gpu} is {system.gpu}"
    elif "device" in facts:
        text += f", and the SYCL device{of_gpu} is {facts['device']}"
    if not system.simulated:
        return f"{text}."
    return (
        "This cluster is simulated. Its network is a model, and its nodes took turns on one real "
        f"core, so nothing below is a verdict on a real machine. {text}."
    )


def _cores(system: System) -> str:
    """As in ', with 16 cores at 2.90 GHz and 512-bit SIMD', as far as that is known."""
    count, bits = system.number("cpu_cores"), cores.vector_bits(system)
    clocks = [row for row in system.rows if row.is_probe and row.kernel == "clock"]
    known = []
    if count > 0:
        known.append(units.plural(int(count), "core"))
        widest = max(clocks, key=lambda row: row.workers, default=None)
        if widest and (clock := cores.clock_ghz(system, widest)) > 0:
            known[0] += f" at {units.gigahertz(clock)}"
    if bits > 0:
        known.append(f"{bits:.0f}-bit SIMD")
    return f", with {names.joined(known)}" if known else ""


def overview(findings: Findings) -> Section:
    build = findings.provenance["build"]
    tools = (("", "compiler"), ("Kokkos ", "kokkos"), ("CUDA ", "cuda"))
    built = ", ".join(f"{prefix}{build[name]}" for prefix, name in tools if build.get(name))
    counts = Counter(row.status for row in findings.system.all_rows)
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    files = findings.files[0] if len(findings.files) == 1 else f"{len(findings.files)} files"
    lines: list[Block] = [f"oxbench was built with {built}."] if built else []
    return Section("The run", [*lines, f"The results in {files} are: {tally or 'none'}."])


def problems(found: list[Problem], status: str) -> Section:
    failed = status == "failed"
    rows = [
        [str(len(problem.cases)), names.cases(problem.cases), problem.message]
        for problem in found
        if (problem.status == "failed") == failed
    ]
    return Section(status.capitalize(), [table(["count", "cases", "why"], "rll", rows)], failed)


def cautions(counts: dict[str, int]) -> Section:
    rows = [[str(count), note, MEANINGS.get(note, "")] for note, count in counts.items()]
    return Section("Notes", [table(["results", "note", "meaning"], "rll", rows)])


def caveats(system: System) -> str:
    """The sentences that follow the verdict in the answer, each after a space."""
    text = ""
    for one in find_left_out(system):
        results = units.plural(one.rows, "result")
        text += f" These figures leave out {results}, since {MEANINGS[one.note]}."
    if skipped := sum(row.status == "skipped" for row in system.all_rows):
        text += f" {units.plural(skipped, 'case')} could not run here."
    if count := count_notes(system.all_rows).get("small-tile"):
        text += (
            f" Caution: in {units.plural(count, 'result')} with the note small-tile, "
            f"{MEANINGS['small-tile']}. The GPU can do more than those rates show."
        )
    return " ".join([text, *remedy_sentences(system)])
