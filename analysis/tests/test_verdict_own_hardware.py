"""Each rate against what its own hardware should give."""

import pytest

from clusters import cluster, only


def node(slowed=None, hosts=1, **state):
    """A node's speeds, of which one may take three times as long."""
    peak = {"n": 2**30, "parameter": 2048, "implementation": "12 chains of 256-bit vectors"}
    link = {"gpu_link_generation": 4.0, "gpu_link_width": 16.0}
    cases = {
        "peak": ("peak", "openmp", 0.015, peak),
        "gemm": ("gemm", "openmp", 1.2, {"n": 4096}),
        "gpu triad": ("triad", "cuda", 0.003, {"n": 2**28}),
        "gpu gemm": ("gemm", "cuda", 0.006, {"n": 4096}),
        "copies": ("triad", "cuda", 0.26, {"n": 2**28, "data": "pinned"}),
    }
    rows = [
        cluster(
            hosts,
            1,
            kernel,
            backend,
            seconds * (3 if name == slowed else 1),
            only(**link | state),
            **own,
        )
        for name, (kernel, backend, seconds, own) in cases.items()
    ]
    return rows, [{"host": f"n{host}"} for host in range(hosts)]


def test_one_node_gets_each_rate_as_a_share_of_its_own_hardware(judge):
    rows, hosts = node()
    out = judge(rows, hosts=hosts)[2]
    assert out.startswith("PASS: judged and found sound: 1 host and 1 GPU.")
    for share in (
        "143 GFLOP/s, 75% of the 192 of one vector multiply-add per core and cycle at 3000 MHz",
        "115 GFLOP/s, 80% of the 143 of its measured peak",
        "2147 GB/s, 86% of the 2500 of its memory",
        "22906 GFLOP/s, 89% of the 25600 of its lanes",
        "24.8 GB/s, 79% of the 31.5 of its PCIe 4.0 x16 link",
    ):
        assert share in out


def test_a_gemm_beyond_the_measured_peak_gets_no_share_of_it(judge):
    rows, hosts = node("peak")
    assert "115 GFLOP/s, more than the 47.7 of its measured peak" in judge(rows, hosts=hosts)[2]


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("slowed", ["peak", "gemm", "gpu triad", "gpu gemm", "copies"])
def test_a_shortfall_fails_even_if_all_share_it(judge, slowed, count):
    rows, hosts = node(slowed, count)
    failing = judge(rows, hosts=hosts)[1]
    kind = "host" if slowed in ("peak", "gemm") else "GPU"
    assert [part.split()[0] for part in failing] == [kind] * count
    assert all("Likely cause: " in line for line in failing.values())


def test_a_low_clock_is_given_as_the_cause(judge):
    rows, _ = node("gpu gemm", gpu_clock_mhz=600.0, gpu_throttled=1.0)
    (line,) = judge(rows)[1].values()
    assert line.endswith("its power limit or heat, since it ran at 600 of 2000 MHz")
