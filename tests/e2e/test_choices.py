"""`tuned` takes the best that the hardware has. These look at the choice, never at a time."""

import platform
import re
import shutil
from pathlib import Path

import pytest

from program import BIN, HOST, measure, needs, oxbench, run

CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
EVERY_TYPE = ["--kernel", "gemm", "--type", "f64,f32,i32,f16,bf16,tf32,f8,i8", "--size", 64]
x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def test_gemm_takes_the_processors_best_engine():
    best = "portable"
    if {"avx2", "fma"} <= CPU_FLAGS:
        best = "avx512" if {"avx512bw", "avx512vl"} <= CPU_FLAGS else "avx2"
    for row in measure(*EVERY_TYPE, "--backend", HOST):
        matrix_units = row["type"] in ("bf16", "i8") and "amx_bf16" in CPU_FLAGS
        assert row["implementation"] == ("amx" if matrix_units else best)


@needs("openmp")
@needs("serial")  # to which a small product is left whole
def test_a_gemms_row_names_its_tile_and_split():
    options = ["--kernel", "gemm", "--size", "16x24x8,8x1x100000", "--variant", "portable,naive"]
    rows = measure(*options, "--backend", "openmp", "--threads", 2)
    assert {(row["variant"], row["k"]): (row["tile"], row["k_splits"]) for row in rows} == {
        ("portable", 8): ("16x24", 1),
        ("portable", 100000): ("8x4", 2),
        ("naive", 8): ("", None),
        ("naive", 100000): ("", None),
    }


@needs("cuda")
def test_gemm_takes_the_gpus_best_engine_and_all_its_tiles():
    capability = re.search(r"gpu_compute_capability +(\S+)", oxbench("info").stdout)[1]
    half = {"8.0": "mma", "9.0": "wgmma"}.get(capability)
    if half is None:
        pytest.skip(f"the best engines for compute capability {capability} are not known")
    rows = measure(*EVERY_TYPE, "--backend", "cuda")
    newer = "wgmma" if half == "wgmma" else "portable"
    engines = ["dmma", "simt", "simt", half, half, newer, newer, newer]
    assert [row["implementation"] for row in rows] == engines
    assert not any("small-tile" in row["notes"] for row in rows)


@x86
def test_stores_bypass_the_cache_only_beyond_it():
    rows = measure("--kernel", "copy,scale,add,triad", "--size", "1000,auto", "--backend", HOST)
    assert ["streaming stores" in row["implementation"] for row in rows] == [False, True] * 4


@x86
@pytest.mark.skipif(not shutil.which("objdump"), reason="needs objdump")
def test_the_streaming_kernels_hold_a_streaming_instruction():
    symbols = run(["objdump", "--syms", BIN / "oxbench"]).stdout
    functions = re.findall(r"^(\w+) .* F \.text\s+(\w+) .*PackedTransform.*Triad", symbols, re.M)
    start = min(int(address, 16) for address, _ in functions)
    stop = max(int(address, 16) + int(size, 16) for address, size in functions)
    span = [f"--start-address={start}", f"--stop-address={stop}"]
    assert "movnt" in run(["objdump", "--disassemble", *span, BIN / "oxbench"]).stdout
