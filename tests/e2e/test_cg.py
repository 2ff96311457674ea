"""examples/cg. tests/install/test_harness.py plants mistakes in it."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from expected import assert_all_ok, inputs
from program import HOST, ROOT, measure, oxbench, plan

BANNER = "%%MatrixMarket matrix coordinate"
EVERY_MODE = ["--data", "resident,pageable,pinned,pipelined", "--launch", "fenced,queued"]


def assert_solves(row, matrix):
    """With more steps than the matrix has distinct eigenvalues, CG is exact."""
    x = np.linalg.solve(matrix, inputs(1, 0, len(matrix), row["type"]))
    weighted = x * np.arange(1, len(x) + 1)
    allowed = {"f64": 1e-12, "f32": 1e-5}[row["type"]] * np.abs(weighted).sum()
    assert row["checksum"] == pytest.approx(weighted.sum(), abs=allowed)
    assert row["flops"] == 50 * (2 * np.count_nonzero(matrix) + 10 * len(x)) + 2 * len(x)


def test_the_generated_system_is_solved_in_every_mode():
    rows = measure("--size", "1,5", "--type", "f64,f32", *EVERY_MODE, name="cg")
    assert_all_ok(rows)
    for row in rows:
        n = row["n"]
        line = np.eye(n) + np.eye(n, k=1) + np.eye(n, k=-1)
        assert_solves(row, 27 * np.eye(n**3) - np.kron(line, np.kron(line, line)))


def test_files_are_read_as_suitesparse_ships_them():
    values = [[4, -1, 0], [-1, 3, 2], [0, 2, 5]]
    graph = [[2, -1, 0], [-1, 3, -1], [0, -1, 2]]
    lower = "3 3 5\n1 1 4\n2 1 -1\n2 2 3\n3 2 2\n3 3 5\n"
    files = {
        "integer": (f"{BANNER} integer symmetric\n%---\n% name: a/b\n\n{lower}\n", values),
        "crlf": (f"{BANNER} REAL Symmetric\n%\n{lower}".replace("\n", "\r\n"), values),
        "general": (
            f"{BANNER} real general\n3 3 8\n3 3 .5e1\n 1\t1  +1.5\n1 1 2.5\n"
            "1 2 -1\n2 1 -1\n2 2 3\n2 3 2\n3 2 2",
            values,
        ),
        "pattern": (f"{BANNER} pattern symmetric\n3 3 3\n2 1\n3 2\n3 3\n", graph),
    }
    for name, (text, _) in files.items():
        Path(name).write_bytes(text.encode())
    rows = measure("--size", 9, *(f"--matrix={name}" for name in files), name="cg")
    assert_all_ok(rows)
    assert {(row["options"], row["n"]) for row in rows} == {(f"matrix={n}", 3) for n in files}
    for row in rows:
        assert_solves(row, np.array(files[row["options"].removeprefix("matrix=")][1]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("complex hermitian\n1 1 1\n1 1 1 0", "must be real, integer or a pattern"),
        ("real skew-symmetric\n2 2 1\n2 1 1", "CG needs a symmetric matrix"),
        ("real general\n2 3 2\n1 1 1\n2 2 1", "line 2: CG needs a square matrix"),
        ("real general\n2 2 3\n1 1 1\n2 2 1\n2 1 1", "row 2 and column 2 differ in element 1"),
        ("real symmetric\n2 2 2\n1 1 1\n2 1 1", "positive diagonal, which row 2 lacks"),
        ("real symmetric\n2 2 2\n1 2 1\n2 1 1", "line 4: a symmetric file holds only one triangle"),
        ("real symmetric\n2 2 2\n1 1 1", "it ends after 1 of 2 entries"),
        ("real symmetric\n1 1 1\n0 1 1", "line 3: expected a whole number from 1 to 1"),
        ("real symmetric\n1 1 1\n1 1 1,5", "line 3: expected a finite number"),
        (None, "it is compressed"),
    ],
)
def test_a_file_that_does_not_suit_is_refused(text, message):
    Path("m.mtx").write_bytes(f"{BANNER} {text}".encode() if text else gzip.compress(b"%%"))
    done = oxbench("run", "--matrix", "m.mtx", name="cg", status=2)
    assert "oxbench: m.mtx: " in done.stderr
    assert message in done.stderr


def test_an_indefinite_matrix_is_skipped():
    Path("m.mtx").write_text(f"{BANNER} real symmetric\n2 2 3\n1 1 1\n2 1 3\n2 2 1")
    for row in measure("--matrix", "m.mtx", "--backend", HOST, name="cg", status=1):
        assert row["status"] == "skipped"
        assert "not positive definite" in row["message"]


def test_the_deck_copies_the_matrix_and_b_up_and_x_down():
    options = ["--kernel", "cg", "--backend", "cuda", "--size", 4]
    rows = plan(ROOT / "examples/cg/verdict.toml", *options, "--variant", "own", name="cg")
    (pinned,) = (row for row in rows if row["data"] == "pinned")
    assert (pinned["upload_bytes"], pinned["download_bytes"]) == (12_000 + 4 * 65 + 512, 512)
