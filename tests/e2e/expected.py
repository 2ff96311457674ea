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
    """Less the vendor's rows on HIP and SYCL, which have no such library."""
    return [row for row in rows if not row["message"].startswith("oxbench does not call ")]


def assert_all_ok(rows):
    assert rows
    assert [row for row in rows if row["status"] != "ok"] == []


def assert_checksum(row, output):
    expected = documented()["checksum"](output)
    if row["type"] == "i32":
        assert row["checksum"] == expected
    else:
        rounding = 1e-13 if row["type"] == "f64" else 2e-6
        scale = documented()["checksum"](np.abs(output)) + np.sqrt(row["n"] * row["k"])
        if row["kernel"] == "dot":
            scale += row["n"] / 50  # each step of a running sum rounds
        assert abs(row["checksum"] - expected) < rounding * scale, row


def inputs(*arguments):
    return documented()["inputs"](*arguments)
