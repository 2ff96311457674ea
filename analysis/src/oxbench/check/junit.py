"""The verdict as JUnit XML: a suite for each kind of part, and a test case for each part."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from oxbench.check.verdict import KINDS, Verdict
from oxbench.terminal import printable
from oxbench.wording.verdict import fault_texts, opening


def to_junit(verdict: Verdict) -> str:
    """Text goes through `printable`, since XML has no way to hold a control character."""
    root = Element("testsuites", _counts("oxbench", len(verdict.parts), len(verdict.failing)))
    for kind in KINDS:
        parts = sorted(part for part in verdict.parts if part.kind == kind)
        if not parts:
            continue
        name, failures = f"oxbench.{kind}s", sum(bool(verdict.parts[part]) for part in parts)
        suite = SubElement(root, "testsuite", _counts(name, len(parts), failures), skipped="0")
        for part in parts:
            case = SubElement(
                suite, "testcase", classname=name, name=printable(part.name), time="0"
            )
            if texts := list(map(printable, fault_texts(verdict.parts[part]))):
                SubElement(case, "failure", message=texts[0], type=kind).text = "\n".join(texts)
    remarks = [*opening(verdict), *(f"Caution: {caution}" for caution in verdict.cautions)]
    SubElement(root[0], "system-out").text = "\n".join(map(printable, remarks))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _counts(name: str, tests: int, failures: int) -> dict[str, str]:
    return {
        "name": name,
        "tests": str(tests),
        "failures": str(failures),
        "errors": "0",
        "time": "0",
    }
