"""What NumPy says that a row should hold."""

import functools
import re

import numpy as np

from program import ROOT


@functools.cache
def documented():
    """What the Python in docs/method.md defines."""
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/method.md").read_text(), re.S):
        exec(code, names)
    return names


def measurable(rows):
    """Less the vendor's rows where the build has no such library, or it lacks the type or shape."""
    lacks = ("this build has no oneMKL", "this build has no rocBLAS", "cuBLASLt has no kernel ")
    lacks += ("oneMKL has ", "rocBLAS has no f8", "rocBLAS may answer")
    return [row for row in rows if not row["message"].startswith(lacks)]


def assert_all_ok(rows):
    assert rows
    assert [row for row in rows if row["status"] != "ok"] == []


def assert_checksum(row, output):
    expected = documented()["checksum"](output)
    if row["type"] in ("i32", "i8"):
        assert row["checksum"] == expected
    else:
        rounding = 1e-13 if row["type"] == "f64" else 2e-6
        if (row["type"], row["device"]) == ("f8", "gpu"):
            rounding = 1e-4  # Hopper's short sums
        scale = documented()["checksum"](np.abs(output)) + np.sqrt(row["n"] * row["k"])
        if row["kernel"] == "dot":
            scale += row["n"] / 50  # each step of a running sum rounds
        assert abs(row["checksum"] - expected) < rounding * scale, row


def inputs(*arguments):
    return documented()["inputs"](*arguments)
