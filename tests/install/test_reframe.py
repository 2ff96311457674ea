"""The example runs under the real ReFrame, which pip fetches."""

import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest


@pytest.fixture(scope="module")
def site(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reframe")
    pip = [sys.executable, "-m", "pip", "--quiet", "install", "--no-compile"]
    run(*pip, "--target", folder, "reframe-hpc>=4.10,<5")
    return folder


@pytest.fixture
def reframe(run, root, build, site, tmp_path):
    def run_example(*options, status):
        path = [build / "bin", Path(sys.executable).parent, os.environ["PATH"]]
        return run(
            *(sys.executable, site / "bin/reframe", "-c", root / "examples/reframe", "--run"),
            *("-S", "size=1e5", "--report-file", "report.json", "--performance-report", *options),
            cwd=tmp_path,
            status=status,
            HOME=tmp_path,
            PATH=os.pathsep.join(map(str, path)),
            PYTHONPATH=os.pathsep.join(map(str, [site, root / "analysis/src"])),
        ).stdout

    return run_example


def test_a_low_limit_passes(reframe, tmp_path):
    out = reframe(status=0)
    assert "Ran 1/1 test case" in out
    assert "slowest_node" in out
    (verdict,) = tmp_path.glob("output/**/verdict.xml")
    assert ElementTree.parse(verdict).getroot().get("failures") == "0"


def test_an_impossible_limit_fails_with_the_reason(reframe, tmp_path):
    (tmp_path / "too high.toml").write_text("[[limit]]\nmin.gbytes_per_s = 1e9\n")
    out = reframe("-S", "limits=too high.toml", status=1)
    assert "sanity error: FAIL: 1 of 1 host failed" in out
    assert "below 1e+09 (too high.toml:1)" in out
