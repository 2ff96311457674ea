import json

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
