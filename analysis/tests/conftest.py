import json
from xml.etree import ElementTree

import pytest

import synthetic
from oxbench.cli import main


@pytest.fixture
def analyze(capsys):
    """Runs the command, and gives its exit status, output and messages."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    def write_rows(rows, name="results.h5", **provenance):
        return synthetic.write(tmp_path / name, rows, **provenance)

    return write_rows


@pytest.fixture
def systems(analyze):
    """The JSON summary of some files."""

    def summarize(*paths):
        status, out, err = analyze("summary", "--json", *paths)
        assert (status, err) == (0, "")
        return json.loads(out)["systems"]

    return summarize


@pytest.fixture
def findings(write, systems):
    """The JSON summary of some rows."""

    def conclude(rows, **provenance):
        (only,) = systems(write(rows, **provenance))
        return only

    return conclude


@pytest.fixture
def summary(write, analyze):
    """The text summary of some rows, with each run of white space as one space."""

    def text(rows, **provenance):
        status, out, err = analyze("summary", "--all", write(rows, **provenance))
        assert (status, err) == (0, "")
        return " ".join(out.split())

    return text


@pytest.fixture
def judge(write, analyze, tmp_path):
    """Gives the outcome, each failing part's line by its name, and all the output.

    The summary and JUnit must agree with it.
    """

    def run(rows, limits=None, *options, **tables):
        path, junit = write(rows, **tables), tmp_path / "verdict.xml"
        if limits:
            (tmp_path / "limits.toml").write_text(limits)
            options = ("--limits", tmp_path / "limits.toml", *options)
        status, out, _ = analyze("check", path, "--junit", junit, *options)
        outcome = out.partition(":")[0]
        failing = dict(line[2:].split(": ", 1) for line in out.splitlines() if line[:2] == "  ")
        assert (status == 0) == (outcome == "PASS")
        counts = ElementTree.parse(junit).getroot().attrib
        assert int(counts["failures"]) == len(failing)
        assert outcome == "FAIL" or (counts["errors"] == "0") == (outcome == "PASS")
        if not options:
            (system,) = json.loads(analyze("summary", "--json", path)[1])["systems"]
            assert system["health"]["verdict"] == outcome
            opening = {"PASS": "No fault was found", "FAIL": "Something is wrong"}
            assert opening.get(outcome, "no verdict") in " ".join(
                analyze("summary", path)[1].split()
            )
        return outcome, failing, out

    return run
