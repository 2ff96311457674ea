"""The verdict as JUnit XML: a suite for each kind of part, and a test case for each part."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from oxbench.render.terminal import printable
from oxbench.topics.health.parts import KINDS
from oxbench.topics.health.verdict import Verdict
from oxbench.topics.health.wording import UNJUDGED, fault_texts, headline, remarks, standards

# Its name, the tag of its result if it did not pass, and that result's lines.
_TestCase = tuple[str, str, list[str]]


def to_junit(verdict: Verdict) -> str:
    """What leaves the verdict open is an error, and a link that nothing judged is skipped."""
    unjudged = set(verdict.unjudged)
    suites: dict[str, list[_TestCase]] = {kind: [] for kind in KINDS}
    for part, record in sorted(verdict.parts.items()):
        case: _TestCase = (part.name, "", [])
        if record.faults:
            case = (part.name, "failure", fault_texts(record))
        elif record.doubt or part in unjudged:
            case = (part.name, "error", [record.doubt or UNJUDGED])
        elif part.kind == "link" and not record.is_judged:
            case = (part.name, "skipped", ["it had no limit and no peer"])
        suites[part.kind].append(case)
    suites["run"] = [("complete", "error", verdict.gaps)] if verdict.gaps else []

    root = Element(
        "testsuites", _counts("oxbench", [c for cases in suites.values() for c in cases])
    )
    for kind, cases in suites.items():
        if cases:
            _add_suite(root, kind, cases)
    lines = [headline(verdict), standards(verdict), *remarks(verdict)]
    SubElement(root[0], "system-out").text = "\n".join(map(printable, lines))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_suite(root: Element, kind: str, cases: list[_TestCase]) -> None:
    """Text goes through `printable`, since XML has no way to hold a control character."""
    name, skipped = f"oxbench.{kind}s", sum(tag == "skipped" for _, tag, _ in cases)
    suite = SubElement(root, "testsuite", _counts(name, cases), skipped=str(skipped))
    for part, tag, lines in cases:
        case = SubElement(suite, "testcase", classname=name, name=printable(part), time="0")
        if texts := list(map(printable, lines)):
            SubElement(case, tag, message=texts[0], type=kind).text = "\n".join(texts)


def _counts(name: str, cases: list[_TestCase]) -> dict[str, str]:
    tags = Counter(tag for _, tag, _ in cases)
    return {
        "name": name,
        "tests": str(len(cases)),
        "failures": str(tags["failure"]),
        "errors": str(tags["error"]),
        "time": "0",
    }
