"""The answer says why: its factors are the hardware's, and multiply to what was measured."""

import math
import re
from pathlib import Path

import pytest

from oxbench.render.canvas import build
from oxbench.results.reading import read_all
from oxbench.results.systems import split_into_systems
from oxbench.topics import Conclusions
from synthetic import probe_study, roofs, row, stencil

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "analysis/sample/h100.h5"
H200 = {
    "gpu": "NVIDIA H200", "gpu_multiprocessors": 132, "gpu_max_clock_mhz": 1980,
    "gpu_nominal_gbytes_per_s": 4800, "os": "Linux 6.1 x86_64",
}  # fmt: skip
AMD = {"gpu": "MI250X", "gpu_f64_lanes": 0, "gpu_nominal_gbytes_per_s": 0}


def gemm(backend, gflops, **fields):
    return row("gemm", backend, 4096, 2 * 4096**3 / gflops / 1e9, **fields)


def triad(backend, gbytes_per_s):
    return row("triad", backend, 2**28, 24 * 2**28 / gbytes_per_s / 1e9)


def peak(gflops, bits=512, **fields):
    fields = {"parameter": 2048, "implementation": f"12 chains of {bits}-bit vectors"} | fields
    return row("peak", "openmp", fields.pop("n", 10**10), 20 / gflops, **fields)


def clock(**fields):
    return row("clock", **{"n": 2**24, "parameter": 128, "ns_per_step": 0.4, "flops": 0} | fields)


CPU = gemm("openmp", 512, implementation="avx512")
GPU = gemm("cuda", 56000, implementation="dmma", gpu_clock_mhz=1755, notes="throttled")
# 8 cores x 16 lanes x 2.5 GHz x 2 = 640 GFLOP/s.
PROBED = [CPU, peak(640), clock()]


def factors(found):
    (reason,) = found["reasons"]
    ratios = {factor["name"]: factor["ratio"] for factor in reason["factors"]}
    assert math.prod(ratios.values()) == pytest.approx(found["headlines"][0]["speedup"])
    return ratios


def test_gemms_factors_are_those_of_the_hardware(findings, summary):
    assert factors(findings([*PROBED, GPU], machine=H200)) == pytest.approx(
        {
            "units": 132 / 8,
            "lanes": 64 / 16,
            "tensor cores": 67000 / (132 * 64 * 2 * 1.98),
            "clock": 1.98 / 2.5,
            "share of peak": (56 / 67) / 0.8,
        }
    )
    assert (
        "Why 109 times in gemm? The GPU has 16.5 times the units (132 multiprocessors against 8 "
        "cores), 4.00 times the lanes in each (64 against 16 multiply-adds a cycle), 2.00 times "
        "that with tensor cores, 0.792 times the clock (1.98 GHz against 2.50 GHz) and 1.04 times "
        "the share of its peak (84% against 80%). Power or heat held the GPU to 1.75 GHz, which "
        "lowers the last factor."
    ) in summary([*PROBED, GPU], machine=H200)


def test_without_tensor_cores_the_clock_is_the_one_that_the_gpu_ran_at(findings):
    def clock_factor(gflops):
        gpu = gemm("cuda", gflops, implementation="simt", gpu_clock_mhz=1500)
        found = factors(findings([*PROBED, gpu], machine=H200))
        assert "tensor cores" not in found
        return found["clock"]

    assert clock_factor(20000) == pytest.approx(1.5 / 2.5)
    # More than 1500 MHz allow, so that reading was not typical.
    assert clock_factor(30000) == pytest.approx(1.98 / 2.5)


WITHOUT_CLOCK = ["units", "peak of a unit", "tensor cores", "share of peak"]
WITHOUT_PEAK = ["units", "clock", "work in a cycle"]


@pytest.mark.parametrize(
    ("rows", "machine", "expected"),
    [
        ([CPU, peak(640)], H200, WITHOUT_CLOCK),
        ([CPU, peak(640), clock(notes="busy")], H200, WITHOUT_CLOCK),
        ([CPU, peak(640), clock(threads=1)], H200, WITHOUT_CLOCK),
        ([CPU, peak(640), clock(n=1000)], H200, WITHOUT_CLOCK),
        ([CPU, clock()], H200, WITHOUT_PEAK),
        ([CPU, peak(640, type="f32"), clock()], H200, WITHOUT_PEAK),
        ([CPU, peak(640, parameter=2), clock()], H200, WITHOUT_PEAK),
        ([CPU, peak(500), clock()], H200, WITHOUT_PEAK),
        ([CPU, peak(640, bits=256), clock()], H200, WITHOUT_PEAK),
        ([CPU], H200, ["units", "rate of a unit"]),
        (PROBED, AMD, ["units", "rate of a unit"]),
        (PROBED, H200 | {"gpu": "NVIDIA H100 PCIe"}, ["units", "rate of a unit"]),
    ],
)
def test_what_is_unknown_or_impossible_is_not_claimed(findings, rows, machine, expected):
    assert list(factors(findings([*rows, GPU], machine=machine))) == expected


def test_bandwidth_is_what_the_memory_can_give_times_the_share_reached(findings, summary):
    rows = [triad("openmp", 100), triad("cuda", 4320)]
    found = factors(findings(rows, machine=H200))
    assert found == pytest.approx({"memory": 48, "share of memory": 0.9})
    assert "can give 4800 GB/s, which is 48.0 times what the cores reach" in summary(
        rows, machine=H200
    )
    for machine in (AMD, {"gpu_nominal_gbytes_per_s": 4000}):
        assert findings(rows, machine=machine)["reasons"] == []


def test_a_users_kernel_is_explained_by_its_roofs(findings):
    rows = [stencil("openmp", 1024, 2), stencil("cuda", 1024, 4), *roofs()]
    assert [one["kernel"] for one in findings(rows)["reasons"]] == ["stencil", "triad"]
    found = {f["name"]: f["ratio"] for f in findings(rows)["reasons"][0]["factors"]}
    assert found == pytest.approx({"roof": 20, "share of roof": 0.5}, rel=1e-3)


def test_a_cpu_alone_gets_its_clock_width_and_share(findings, summary):
    text = summary(PROBED, machine=H200)
    assert "with 8 cores at 2.50 GHz and 512-bit SIMD." in text
    assert (
        "That gemm reaches 80% of the CPU's peak of 640 GFLOP/s, which is 8 cores x 16 "
        "multiply-adds a cycle x 2.50 GHz x 2 operations."
    ) in text
    assert "512 GFLOP/s 80%" in text.partition("Best rates")[2]
    assert "clock 2.50 GHz SIMD width 512 bits" in text


def test_threads_that_share_a_core_count_once(findings):
    rows = [made | {"threads": 16} for made in PROBED]
    (reason,) = findings(rows)["reasons"]
    assert (reason["cpu"]["units"], reason["cpu"]["lanes"]) == pytest.approx((8, 16))


def test_a_peak_that_gemm_exceeds_gives_no_share(findings):
    found = findings([CPU, peak(380, bits=256)])
    assert (found["reasons"], found["best_rates"][0]["share_of_peak"]) == ([], None)


def test_an_arm_processor_gets_no_simd_width(summary):
    rows = [gemm("openmp", 100, implementation="portable"), peak(160, bits=128), clock()]
    assert "with 8 cores at 2.50 GHz. " in summary(rows, machine={"os": "Linux 6.1 aarch64"})


def printed_products(answer):
    """For each question in the answer: its speed-up as text, and the product of its factors."""
    for speedup, text in re.findall(r"Why ([\d.]+) times in \w+\? (.*?\.)(?= [A-Z]|$)", answer):
        times = [float(ratio) for ratio in re.findall(r"([\d.]+) times", text)]
        shares = [int(share) / 100 for share in re.findall(r"(\d+)% of that", text)]
        yield speedup, math.prod(times + shares)


@pytest.mark.parametrize("path", [SAMPLE, *ROOT.glob("tests/data/h100-*.h5")], ids=lambda p: p.name)
def test_a_real_gpus_factors_multiply_to_its_headlines_also_as_printed(analyze, systems, path):
    lines = analyze("summary", path)[1].splitlines()
    answer = " ".join(lines[:22])
    products = list(printed_products(answer))
    assert (len(products), len(lines) <= 60) == (2, True)
    for speedup, product in products:
        assert f"the GPU is {speedup} (" in answer
        # The speed-up is rounded to its first uncertain digit.
        digits = len(speedup.partition(".")[2]) or len(speedup.rstrip("0")) - len(speedup)
        assert product == pytest.approx(float(speedup), abs=0.5 * 10**-digits + 0.015 * product)
    for reason in systems(path)[0]["reasons"]:
        if reason["factors"]:
            product = math.prod(factor["ratio"] for factor in reason["factors"])
            assert product == pytest.approx(reason["speedup"])
        for side in filter(None, (reason["gpu"], reason["cpu"])):
            assert (side["share_of_peak"] or 0) <= 1


def test_the_picture_has_the_sentences_factors_end_to_end(write):
    files = read_all([write([*PROBED, GPU], machine=H200)])
    title, (plot,) = Conclusions(split_into_systems(files)[0]).plot_families()[0]
    (axes,) = build(plot).axes
    shown = [text.get_text().split()[1] for text in axes.texts]
    assert (title, shown) == ("Why", ["16.5", "4.00", "2.00", "0.792", "1.04", "109"])
    starts = [bar.get_x() for bar in axes.patches]
    ends = [bar.get_x() + bar.get_width() for bar in axes.patches]
    assert starts == pytest.approx([1, *ends[:-2], 1])
    assert ends[-2:] == pytest.approx([56000 / 512] * 2)


def test_the_gpu_overtakes_scalar_code_before_simd_code(findings, summary):
    def scalar(made):
        slow = (made["kernel"], made["backend"]) == ("concurrency", "openmp")
        return made | {name: 16 * made[name] for name in made if slow and name.startswith("time_")}

    rows = list(map(scalar, probe_study()))
    assert "scalar code from 32 work items, and its peak with SIMD from 512." in summary(rows)
    alone = [made for made in rows if made["kernel"] != "peak"]
    assert findings(alone)["probes"]["gpu_passes_cpu_peak_at"] is None


OPENBLAS = {"blas": "OpenBLAS 0.3.26 Prescott"}


@pytest.mark.parametrize(
    ("note", "facts", "remedy"),
    [
        (
            "old-vendor-kernels",
            {"build": OPENBLAS, "environment": {"OPENBLAS_CORETYPE": "Prescott"}},
            "OPENBLAS_CORETYPE=Prescott chose kernels for an older CPU. Unset it.",
        ),
        ("old-vendor-kernels", {"build": OPENBLAS}, "Set OPENBLAS_CORETYPE=SkylakeX, or"),
        (
            "idle-vendor-threads",
            {"build": {"blas": "Intel MKL"}, "environment": {"MKL_THREADING_LAYER": "SEQUENTIAL"}},
            "MKL_THREADING_LAYER=SEQUENTIAL keeps MKL on one thread. Unset it.",
        ),
        (
            "oversubscribed",
            {"run": {"threads": 8, "cpus_per_rank": 2}, "environment": {"OMP_NUM_THREADS": "8"}},
            "OMP_NUM_THREADS=8 exceeds a rank's 2 processors. Unset it.",
        ),
        ("oversubscribed", {"run": {"threads": 8, "cpus_per_rank": 2}}, "Give --threads 2."),
        ("kokkos-tool", {"environment": {"KOKKOS_TOOLS_LIBS": "a.so"}}, "KOKKOS_TOOLS_LIBS loads"),
        ("older-gpu-build", {"machine": {"gpu_compute_capability": "9.0"}}, "GPU_ARCH=90."),
        ("narrow-binding", {}, "Give mpirun --bind-to none"),
        ("reference-blas", {}, "Install OpenBLAS"),
    ],
)
def test_a_notes_known_cause_is_named_once_with_its_fix(write, analyze, note, facts, remedy):
    rows = [CPU, *(row(variant="vendor", n=n, notes=note) for n in (1, 2))]
    files = [write(rows, name, **facts) for name in ("a.h5", "b.h5")]
    text = analyze("summary", "--all", *files)[1]
    answer = " ".join(text.partition("\n\n")[0].split())
    assert f"The note {note} is on 4 results, because" in answer
    assert (remedy in answer, " ".join(text.split()).count(remedy)) == (True, 1)


@pytest.mark.parametrize("note", ["old-vendor-kernels", "idle-vendor-threads", "oversubscribed"])
def test_an_unknown_cause_is_not_guessed(summary, note):
    assert "because" not in summary([row(variant="vendor", notes=note)], build={"blas": "BLIS 1"})
