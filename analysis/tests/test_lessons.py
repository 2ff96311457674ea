"""What the lessons say of the sample is what the sample holds."""

from pathlib import Path

from oxbench.results.reading import read_all
from oxbench.results.systems import split_into_systems
from oxbench.topics import Conclusions

ROOT = Path(__file__).resolve().parents[2]


def test_the_lessons_figures_are_the_samples():
    (system,) = split_into_systems(read_all([ROOT / "analysis/sample/h100.h5"]))
    found = Conclusions(system).findings()
    why = {one.kernel: one for one in found["reasons"] if one.type == "f64"}
    memory, gpu, cpu = why["triad"].factors[0], why["gemm"].gpu, why["gemm"].cpu
    probes = found["probes"]
    load = {side: one.largest_ns for side, one in probes.latency.items()}
    branch = {side: one.shuffled_over_sorted for side, one in probes.branch.items()}
    threads = probes.concurrency

    def break_even(kernel, type_name, against):
        same = (one for one in found["break_even"] if one.against == against)
        return {
            one.data: one
            for one in same
            if (one.kernel, one.type, one.launch) == (kernel, type_name, "fenced")
        }

    def gpu_row(kernel, n, data="resident", launch="fenced"):
        (only,) = (
            row
            for row in system.rows
            if (row.kernel, row.n, row.data, row.launch) == (kernel, n, data, launch)
            and (row.device, row.type, row.variant) == ("gpu", "f64", "tuned")
        )
        return only

    textbook, fair = (
        break_even("gemm", "i32", who)["pageable"] for who in ("textbook", "best-cpu")
    )
    copied = gpu_row("gemm", 4096, "pinned")
    copies = 1 - copied.compute_s / (copied.upload_s + copied.compute_s + copied.download_s)
    fenced, queued, graph = (
        1e6 * gpu_row("daxpy", 1, launch=mode).time_median_s
        for mode in ("fenced", "queued", "graph")
    )
    text = " ".join((ROOT / "docs/classroom.md").read_text("utf-8").split())
    for claim in (
        f"can give {memory.gpu:.0f} GB/s. The cores draw {memory.cpu:.0f} GB/s",
        f"{gpu.units:.0f} multiprocessors of {gpu.lanes:.0f} *lanes*",
        f"a CPU core here manages {cpu.lanes:.1f}.",
        f"takes {load['GPU']:.0f} ns on the GPU, and {load['CPU']:.0f} ns on the CPU",
        f"scalar code from {probes.gpu_overtakes_at:.0f} work items",
        f"with SIMD only from {probes.gpu_passes_cpu_peak_at:.0f},",
        f"needs {threads['GPU'].reached_at:.0f} to be fully busy",
        f"equal work takes {branch['GPU']:.0f} times as long",
        f"On the CPU it takes {branch['CPU']:.1f} times as long",
        f"wins from order {textbook.size}, and is thousands of times as fast at 1024",
        f"wins from order {fair.size}, and is {fair.speedups[-1].value:.1f} times as fast at 1024",
        f"a long DAXPY is {why['daxpy'].speedup:.0f} times as fast",
        f"the copies take {100 * copies:.0f} % of the call",
        f"takes {fenced:.0f} µs if the host waits for each call, {queued:.1f} µs if",
        f"and {graph:.1f} µs in a recorded graph",
    ):
        assert claim in text
    assert gpu.clock_ghz < cpu.clock_ghz
    assert threads["GPU"].first_gflops < threads["CPU"].first_gflops / 2
    assert textbook.speedups[-1].value > 2000
    assert break_even("gemm", "f64", "best-cpu")["pinned"].verdict == "from"
    daxpy = break_even("daxpy", "f64", "best-cpu")
    assert {one.verdict for data, one in daxpy.items() if data != "resident"} == {"never"}
    work = gpu_row("daxpy", 2**20, launch="graph").time_median_s * 1e6
    assert fenced - graph > work
