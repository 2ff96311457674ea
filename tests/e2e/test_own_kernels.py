"""Users' kernels: examples/stencil, and the right and wrong ones of support/custom_main.cpp."""

import json
import re

import numpy as np
import pytest

from expected import assert_all_ok, assert_checksum, inputs
from program import ANALYZE, HOST, backends, measure, needs, oxbench, plan, run, table

EVERY_MODE = ["--data", "resident,pageable,pinned,pipelined", "--launch", "fenced,queued,graph"]


def custom(*options, kernel="double", mistake="", size=5, tolerance="", **launch):
    options = ["--kernel", kernel, "--size", size, *options]
    variables = {"OXBENCH_MISTAKE": mistake, "OXBENCH_TOLERANCE": tolerance}
    return measure(*options, name="oxbench_custom", env=variables, **launch)


def runnable(rows):
    return [row for row in rows if "has no graphs" not in row["message"]]


def test_the_stencils_checksum_is_numpys_in_every_mode():
    rows = runnable(measure("--size", "1,19", "--type", "f64,f32", *EVERY_MODE, name="stencil"))
    assert_all_ok(rows)
    assert {row["kernel"] for row in rows} == {"stencil", "stencil-halo"}
    for row in rows:
        n, inner = row["n"], slice(1, -1)
        u = inputs(1, 0, (n + 2) ** 3, row["type"]).reshape([n + 2] * 3, order="F")
        sides = sum(np.roll(u, step, axis) for step in (-1, 1) for axis in range(3))
        assert_checksum(row, (0.4 * u + 0.1 * sides)[inner, inner, inner])
        assert (row["kind"], row["flops"]) == ("custom", 8 * n**3)
        assert (row["device"] == "host") == (row["backend"] in ("serial", "openmp"))
        assert "no-reference" not in row["notes"]


def test_the_halo_version_has_one_checksum_on_any_ranks_and_scales():
    options = ["--kernel", "stencil-halo", "--size", 10, "--ranks", "1,2,3", "--threads", 1]
    options += ["--scaling", "strong,weak", "--backend", backends()[-1], "-o", "r.h5"]
    rows = measure(*options, name="stencil", ranks=3)
    assert_all_ok(rows)
    assert [row["n"] for row in rows] == [10, 10, 10, 10, 13, 14]
    assert [row["checksum"] for row in rows[:3]] == pytest.approx(
        [rows[0]["checksum"]] * 3, rel=1e-12
    )
    assert [row["communication_s"] is None for row in rows] == [True, False, False] * 2


def test_memory_and_transfers_follow_from_the_arrays():
    options = ["--kernel", "stencil-halo", "--size", 10, "--backend", "cuda", "--data", "pinned"]
    one, two = plan(*options, "--ranks", "1,2", name="stencil")
    assert (one["upload_bytes"], one["download_bytes"]) == (8 * 12**3, 8 * 10**3)
    assert (two["upload_bytes"], two["memory_bytes"]) == (8 * 144 * 14, 8 * (144 * 7 + 500))


def test_a_row_of_the_cpu_has_what_a_forecast_needs():
    options = ["--kernel", "stencil", "--size", 10, "--backend", HOST]
    (row,) = measure(*options, name="stencil")
    assert (row["input_bytes"], row["output_bytes"]) == (8 * 12**3, 8 * 10**3)
    assert (row["upload_bytes"], row["launches"]) == (0, 1)


def test_it_is_the_whole_program_and_the_analysis_reads_its_rows():
    listing = oxbench("list", name="stencil").stdout
    assert "stencil-halo" in listing
    assert "triad" in listing
    options = ["--size", 8, "--backend", HOST, "-o", "r.h5", "--resume"]
    measure("--kernel", "stencil", *options, name="stencil")
    measure("--kernel", "stencil,triad", *options, name="stencil")
    assert [(row["kernel"], row["kind"]) for row in table("r.h5")] == [
        ("stencil", "custom"),
        ("triad", "vector"),
    ]
    assert "stencil" in json.dumps(json.loads(run([*ANALYZE, "summary", "--json", "r.h5"]).stdout))


def test_any_layout_and_any_number_of_ranks_give_one_checksum():
    options = ["--variant", "left,right,strided,mixed", "--type", "f64,f32,i32", "--threads", 1]
    rows = custom(*options, "--ranks", "1,3", size="2,7", ranks=3)
    assert_all_ok(rows)
    for row in rows:
        first = next(o for o in rows if (o["type"], o["n"]) == (row["type"], row["n"]))
        assert row["checksum"] == pytest.approx(first["checksum"], rel=1e-12)
        is_standard = (row["backend"], row["variant"]) == (backends()[0], "left")
        assert ("no-reference" in row["notes"]) == is_standard


def test_a_reduction_and_an_update_in_slices_run_in_every_mode():
    assert_all_ok(runnable(custom(*EVERY_MODE, kernel="norm,increment", size="1,2000003")))


@pytest.mark.parametrize(
    ("variant", "mistake", "expected"),
    [
        ("nothing", "", "the array 'out' is never written"),
        ("nothing", "update", "the array 'out' is never written"),
        ("skips-one", "", "the array 'out' holds numbers that are not finite"),
        ("reads-output", "", "the array 'out'"),
        ("changes-input", "", "the array 'in' is only to be read, but has changed"),
        ("other-type", "", "the View of 'in' has another type"),
        ("other-rank", "", "the View of 'in' has another rank"),
        ("other-name", "", "no array 'inn'"),
        ("no-view", "", "takes no view of 'in'"),
        ("left", "gap", "blocks hold only 24 of the 30 elements of 'out'"),
    ],
)
def test_a_wrong_kernel_gets_a_message_and_no_number(variant, mistake, expected):
    for row in custom("--variant", variant, "--data", "resident,pinned", mistake=mistake, status=1):
        assert (row["status"], row["time_median_s"]) == ("failed", None)
        assert expected in row["message"]


@pytest.mark.parametrize(
    ("mistake", "expected"),
    [
        ("name", "'triad' has a name that is already in use"),
        ("group", "'stream' has a name that is already in use"),
        ("capitals", "'Double' needs a name and variants of lower-case letters"),
        ("no-flops", "'double' needs both `flops` and `bytes`"),
        ("flops", "'double' counts -30 flops"),
        ("twice", "two arrays called 'in'"),
        ("beyond", "gives 'in' a block outside its extents"),
        ("no-output", "writes no array"),
    ],
)
def test_a_wrong_description_is_named_before_anything_runs(mistake, expected):
    options = ["run", "--size", 5, "--variant", "left"]
    done = oxbench(*options, name="oxbench_custom", env={"OXBENCH_MISTAKE": mistake}, status=2)
    assert (expected in done.stderr, done.stdout) == (True, "")


@needs("serial")
@needs("openmp")
def test_without_a_reference_backends_are_checked_against_each_other():
    rows = custom("--variant", "backends-differ", "--backend", "serial,openmp", status=1)
    assert [row["status"] for row in rows] == ["ok", "failed"]


@pytest.mark.parametrize(
    ("kernel", "right", "wrong"),
    [
        ("square", "plain,same", "fast,wrong-cube"),
        # The first variant cannot run, and the second writes zeros.
        ("late-square", "plain", "blank,wrong-cube"),
    ],
)
def test_variants_must_agree_with_the_standard_even_if_it_is_not_measured(kernel, right, wrong):
    assert_all_ok(custom("--variant", right, "--type", "f32", kernel=kernel))
    for row in custom("--variant", wrong, "--type", "f32", kernel=kernel, status=1):
        assert (row["status"], row["time_median_s"]) == ("failed", None)
        sides = f"between variant '{row['variant']}' on {row['backend']} and variant 'plain' on"
        assert sides in row["message"]


def test_a_variant_with_another_answer_or_other_inputs_is_its_own_standard():
    rows = custom("--variant", "cube,other-input", "--type", "f32", kernel="square")
    assert_all_ok(rows)
    for row in rows:
        assert ("no-reference" in row["notes"]) == (row["backend"] == backends()[0])


def test_elements_that_are_small_by_cancellation_pass():
    assert_all_ok(custom("--type", "f32", kernel="pole,difference,two-scales", size="3,100000"))


@pytest.mark.skipif(len(backends()) < 2, reason="needs two backends")
@pytest.mark.parametrize(
    ("kernel", "mistake", "size", "expected"),
    [
        ("pole", "truncates", 100000, "the array 'y' differs"),
        ("two-scales", "truncates", 100000, "the array 'y' differs"),
        ("norm", "drops", 1000, "the array 'sum' differs"),
        ("norm", "drops", 2**25, "at size 16384, the array 'sum' differs"),
        ("norm", "gives-up", 2**24, "result: the array 'sum' differs"),
    ],
)
def test_neither_a_large_element_nor_a_long_sum_hides_a_fault(kernel, mistake, size, expected):
    options = ["--type", "f32", "--backend", backends()[1]]
    (row,) = custom(*options, kernel=kernel, mistake=mistake, size=size, status=1)
    assert expected in row["message"]


def test_a_long_f32_sum_passes_though_one_thread_loses_a_quarter_of_it():
    assert_all_ok(custom("--type", "f32", "--backend", backends()[-1], kernel="norm", size=2**26))


@needs("serial")
@needs("openmp")
def test_a_solver_that_amplifies_rounding_is_told_the_tolerance_that_it_needs():
    options = ["--backend", "openmp", "--threads", 2]
    (row,) = custom(*options, kernel="solve", size=1000, status=1)
    told = re.search(
        r"the array 'y' differs by \S+ between the openmp backend and the serial backend, "
        r".* set kernel.tolerance = (1e\d+)\. .* override check\(\)",
        row["message"],
    )
    assert told, row["message"]
    assert_all_ok(custom(*options, kernel="solve", size=1000, tolerance=told[1]))


@needs("serial")
@needs("openmp")
def test_a_serial_row_never_has_the_time_of_all_threads():
    serial, openmp = custom("--variant", "default-space", "--backend", "serial,openmp", status=1)
    assert "the launch of 'twice' is not on Serial" in serial["message"]
    assert openmp["status"] == "ok"


@needs("cuda")
def test_a_launch_that_no_graph_can_record_is_skipped_by_name_and_the_run_goes_on():
    options = ["--variant", "waits,own-instance,left", "--backend", "cuda", "--launch", "graph"]
    *wrong, right = custom(*options)
    assert [(row["status"], "graph" in row["message"]) for row in wrong] == [("skipped", True)] * 2
    assert right["status"] == "ok"


@needs("cuda")
def test_the_clock_waits_for_a_launch_on_another_instance():
    options = ["--variant", "left,own-instance", "--backend", "cuda", "--max-time", 0.05]
    given, own = custom(*options, size="2^22")
    assert own["time_min_s"] > given["time_min_s"] / 3
