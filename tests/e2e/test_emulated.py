"""--variant emulated, and the error that GEMM's rows measure."""

import re
import resource

import numpy as np
import pytest

from expected import assert_all_ok, assert_checksum, inputs, measurable
from program import (
    DEVICE,
    HOST,
    ROOT,
    backends,
    listing,
    measure,
    needs_device,
    oxbench,
    plan,
    variants,
)

EMULATED = ["--kernel", "gemm", "--variant", "emulated"]
BOTH_TYPES = ["--type", "f64,f32"]
EPSILON = {"f64": 2**-52, "f32": 2**-23}
MODULI = {"f64": range(14, 17), "f32": range(7, 12)}


def factors(row):
    m, n, k = row["m"], row["n"], row["k"]
    a, b = inputs(1, 0, m * k, row["type"]), inputs(1, 1, k * n, row["type"])
    return a.reshape(k, m).T, b.reshape(n, k).T


def assert_emulated(rows):
    assert_all_ok(rows)
    for row in rows:
        assert (row["implementation"], "fell-back" in row["notes"]) == ("emulated", False)
        assert row["moduli"] in MODULI[row["type"]]
        assert 0 < row["relative_error"] < 2 * EPSILON[row["type"]]


def test_every_backend_gives_numpys_product():
    rows = measure(*EMULATED, *BOTH_TYPES, "--size", "129x65x300", "--threads", 1)
    assert len(rows) == 2 * len(backends())
    assert_emulated(rows)
    for row in rows:
        assert_checksum(row, np.matmul(*factors(row)).ravel("F"))


def test_it_runs_only_where_it_is_named():
    assert re.search(r"^gemm +\S+,emulated ", listing(), re.M)
    assert {row["variant"] for row in plan("--kernel", "gemm")} == {"tuned"}
    rows = [row for row in plan(ROOT / "inputs/offload.toml") if row["n"] == 8192]
    assert {(row["variant"], row["type"], row["device"] == "host") for row in rows} == {
        (variant, name, False) for variant in ("tuned", "vendor", "emulated") for name in EPSILON
    }


@pytest.mark.parametrize(
    ("options", "reason"),
    [(["--type", "i32,f16,tf32,i8"], "only f64 and f32"), (["--launch", "graph"], "no graph")],
)
def test_what_cannot_be_emulated_is_refused_with_the_reason(options, reason):
    assert reason in oxbench("run", *EMULATED, *options, status=2).stderr


def test_the_relative_error_is_that_of_the_exact_product():
    # With one term there is one rounding, and these sides are so short that all of C is sampled.
    options = ["--kernel", "gemm", "--variant", variants("tuned", "naive", "vendor")]
    rows = measurable(measure(*options, "--type", "f64,f32,i32", "--size", "13x9x1"))
    assert_all_ok(rows)
    for row in rows:
        assert row["moduli"] is None
        if row["type"] == "i32":
            assert row["relative_error"] is None
            continue
        a, b = factors(row)
        rounded = (a * b).astype({"f64": np.float64, "f32": np.float32}[row["type"]])
        whole = np.vectorize(lambda x: int(float(x) * 2.0**104), otypes=[object])
        errors = (whole(rounded) * 2**104 - whole(a) * whole(b)).astype(float) / 2.0**208
        expected = np.linalg.norm(errors) / np.linalg.norm(a * b)
        assert row["relative_error"] == pytest.approx(expected, rel=1e-9, abs=0)


def test_summa_tells_the_moduli_and_the_error_of_all_ranks():
    options = [*EMULATED, *BOTH_TYPES, "--size", "67x45x1100,1x1x1100", "--threads", 1]
    assert_emulated(measure(*options, "--backend", DEVICE or HOST, ranks=4))


@pytest.mark.parametrize(("size", "ranks"), [("4000x16x2", 0), ("4000x32x3", 2)])
def test_a_row_says_if_any_product_fell_back(size, ranks):
    # Among so many sums of two terms, some have no large one. Under SUMMA, a last panel of one term
    # follows, which is emulated.
    (row,) = measure(*EMULATED, "--size", size, "--backend", HOST, "--threads", 1, ranks=ranks)
    assert (row["status"], row["moduli"], "fell-back" in row["notes"]) == ("ok", 0, True)


def test_a_burn_in_repeats_every_bit():
    rows = measure(*EMULATED, "--size", "67x45x300", "--duration", 0.2, "--threads", 1)
    assert_emulated(rows)
    assert {row["message"] for row in rows} == {""}


@needs_device
def test_pipelined_pieces_have_a_workspace_for_each_stream():
    options = [*EMULATED, "--size", "64x8000x256", "--backend", DEVICE]
    rows = measure(*options, "--data", "resident,pipelined")
    assert_emulated(rows)
    assert rows[0]["checksum"] == rows[1]["checksum"]


def test_the_workspace_is_counted_and_shrinks_to_fit():
    if DEVICE or "sanitize" in oxbench("info").stdout:
        pytest.skip("devices and the sanitizers reserve terabytes of addresses")
    options = [*EMULATED, "--type", "f32", "--backend", HOST, "--threads", 1]

    def within(limit, size):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))

        (row,) = measure(*options, "--size", size, preexec_fn=cap, status=None)
        return row

    # A case that is far too large tells what the program leaves of a limit.
    refusal = within(2**30, 20000)["message"]
    taken = 2**30 - int(float(re.search(r"and (\S+) MiB is available", refusal)[1]) * 2**20 / 0.95)
    size, matrices, room = "1x1024x4096", 4 * (4096 + 1024 * 4096 + 1024), 24 * 2**20
    (planned,) = plan(*options, "--size", size)
    cramped = within(taken + matrices + room, size)
    assert_emulated([cramped])
    assert matrices < cramped["memory_bytes"] < matrices + room < planned["memory_bytes"]
