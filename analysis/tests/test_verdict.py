"""PASS, FAIL and NO VERDICT, on made-up clusters of each kind."""

import itertools
import json
import math
from xml.etree import ElementTree

import numpy as np
import pytest

import verdict_trials
from synthetic import after, burn_in, links, network, row

GPU_TRIAD = '[[limit]]\nkernel = "triad"\nbackend = "cuda"\nmin.gbytes_per_s = 2000\n'
LENIENT = "[[limit]]\nmax.time_median_s = 1e9\n"


def cluster(hosts, per_host=1, kernel="triad", backend="openmp", seconds=1.0, each=None, **fields):
    """A replicated row. `each(host, slot)` gives what differs for a rank, or None to drop it."""
    lines = []
    for host, slot in itertools.product(range(hosts), range(per_host)):
        line = {"host": f"n{host}", "time_median_s": seconds}
        if backend == "cuda":
            line |= {"gpu": "Hen 100", "gpu_uuid": f"GPU-{host}-{slot}"}
        if (own := each(host, slot) if each else {}) is not None:
            lines.append(line | own)
    made = row(kernel, backend, scaling="replicated", ranks=len(lines), nodes=hosts, **fields)
    work = ("flops", "bytes", "upload_bytes", "download_bytes")
    return made | {name: made[name] * len(lines) for name in work} | {"rank_times": lines}


def gpu_triad(hosts, per_host=4, seconds=0.003, **fields):
    """At 2147 of the nominal 2500 GB/s."""
    return cluster(hosts, per_host, "triad", "cuda", seconds, n=2**28, **fields)


def only(*where, **differs):
    return lambda *place: differs if place[: len(where)] == where else {}


@pytest.fixture
def judge(write, analyze, tmp_path):
    """Gives the outcome, each failing part's line by its name, and all the output.

    The summary and JUnit must agree with it.
    """

    def run(rows, limits=None, *options, **tables):
        path, junit = write(rows, **tables), tmp_path / "verdict.xml"
        if limits:
            (tmp_path / "limits.toml").write_text(limits)
            options = ("--limits", tmp_path / "limits.toml", *options)
        status, out, _ = analyze("check", path, "--junit", junit, *options)
        outcome = out.partition(":")[0]
        failing = dict(line[2:].split(": ", 1) for line in out.splitlines() if line[:2] == "  ")
        assert (status == 0) == (outcome == "PASS")
        counts = ElementTree.parse(junit).getroot().attrib
        assert int(counts["failures"]) == len(failing)
        assert outcome == "FAIL" or (counts["errors"] == "0") == (outcome == "PASS")
        if not options:
            (system,) = json.loads(analyze("summary", "--json", path)[1])["systems"]
            assert system["health"]["verdict"] == outcome
            opening = {"PASS": "No fault was found", "FAIL": "Something is wrong"}
            assert opening.get(outcome, "no verdict") in " ".join(
                analyze("summary", path)[1].split()
            )
        return outcome, failing, out

    return run


def test_a_limit_replaces_the_peers_only_for_the_speed_that_it_bounds(judge):
    rows = [
        gpu_triad(8, each=only(0, 0, time_median_s=0.0032)),
        cluster(8, 4, "gemm", "cuda", each=only(1, 1, time_median_s=10.0)),
        cluster(8, 4, each=only(3, time_median_s=10.0)),
        links(8, lambda a, b: 2e-3 if 6 in (a, b) else 2e-4, 2**22),
    ]
    for line in rows[-1]["link_times"]:
        line.update(host=f"n{line['rank']}", peer_host=f"n{line['peer_rank']}")
    for limits in (GPU_TRIAD, "[[limit]]\nmin.samples = 1\n"):
        assert set(judge(rows, limits, "--strict")[1]) == {
            "GPU GPU-1-1 on n1",
            "host n3",
            "host n6",
        }
    assert judge(rows, LENIENT)[0] == "PASS"


def test_a_value_in_a_limit_that_matches_nothing_fails(judge):
    failing = judge([gpu_triad(2)], GPU_TRIAD.replace('"triad"', '["triad", "dgemm"]'))[1]
    assert failing == {"limit limits.toml:1": "it matches no row of kernel dgemm"}


@pytest.mark.parametrize(("ranks", "slow"), [(16, [5]), (1, [0]), (16, range(16))])
def test_a_gpu_that_slows_down_late_fails_with_the_time(judge, tmp_path, ranks, slow):
    def each(rank, turn):
        return (
            {"time_median_s": 3.0, "gpu_temperature_c": 95.0} if rank in slow and turn >= 18 else {}
        )

    rows = burn_in(ranks, 30, each)
    failing = judge(rows)[1]
    assert set(failing) == {f"GPU GPU-{rank} on node{rank // 4}" for rank in slow}
    assert all("turns from 2026-03-01T00:3" in line for line in failing.values())
    judge(rows, None, "--write-limits", tmp_path / "first.toml")
    assert not (tmp_path / "first.toml").exists()


@pytest.mark.parametrize("when", [0, 13])
def test_one_slow_turn_fails_and_a_disturbed_one_leaves_it_open(judge, when):
    rows = burn_in(16, 30, lambda *place: {"time_median_s": 2.0} if place == (5, when) else {})
    assert after(120 * when) in judge(rows)[1]["GPU GPU-5 on node1"]
    rows[2 * when + 1]["notes"] = "busy"
    assert judge(rows)[0] == "NO VERDICT"


def test_warming_up_at_the_power_limit_is_normal(judge):
    def each(rank, turn):
        return {"time_median_s": 1.12 if turn > 1 else 1.0, "gpu_throttled": 1.0}

    assert judge(burn_in(16, each=each))[0] == "PASS"


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("gpu_ecc_errors", "uncorrected ECC errors rose from 0 to 1"),
        ("gpu_remapped_rows", "remapped rows rose from 0 to 1"),
        ("gpu_thermal_slowdown", "heat slowed it down"),
        ("gpu_hardware_slowdown", "its hardware slowed it down"),
    ],
)
def test_some_faults_fail_whatever_the_limits(judge, field, words):
    rows = burn_in(8, each=lambda rank, turn: {field: float(rank == 5 and turn >= 4)})
    ((part, line),) = judge(rows, LENIENT)[1].items()
    assert (part, words in line, after(480) in line) == ("GPU GPU-5 on node1", True, True)


def test_errors_in_the_first_case_count_and_older_ones_get_a_caution(judge):
    rows = [gpu_triad(1, 1, each=only(gpu_ecc_errors=2.0))]
    gpu = {"host": "n0", "gpu_uuid": "GPU-0-0"}
    assert judge(rows, gpus=[gpu])[0] == "FAIL"
    outcome, _, out = judge(rows, gpus=[gpu | {"gpu_ecc_errors": 2.0}])
    assert (outcome, "had uncorrected ECC errors before the run" in out) == ("PASS", True)


@pytest.mark.parametrize(
    ("each", "part", "words"),
    [
        (only(3, cpu="Ox 100"), "host n3", "its CPU is Ox 100, against Ox 9000 in 3 others"),
        (only(3, 1, gpu="Hen 50"), "GPU GPU-3-1 on n3", "it is Hen 50"),
        (lambda *place: None if place == (1, 3) else {}, "host n1", "3 GPUs, against 4"),
        (only(1, 3, gpu_uuid="GPU-1-2"), "host n1", "3 GPUs, against 4"),
        (
            lambda *place: {"gpu_link_width": 4.0 if place == (2, 1) else 16.0},
            "GPU GPU-2-1 on n2",
            "4 PCIe lanes, against 16",
        ),
    ],
)
def test_hardware_that_differs_within_a_job_fails(judge, each, part, words):
    failing = judge([gpu_triad(4, each=each)], LENIENT)[1]
    assert (list(failing), words in failing[part]) == ([part], True)


@pytest.mark.parametrize(
    ("differs", "words"),
    [
        ({"cpu_cores": 4}, "it has 4 cores, against 8"),
        ({"job_cores": 4}, "it gave the job 4 cores, against 8"),
        ({"memory_bytes": 2.0**37}, "it has 128 GiB of memory, against 256"),
        ({"memory_bytes": 2.0**38 * 23 / 24}, "it has 245 GiB"),
        ({"memory_bytes": 2.0**38 * 0.99}, ""),
    ],
)
@pytest.mark.parametrize(("count", "odd"), [(2, [1]), (8, [2]), (8, range(5))])
def test_a_host_with_less_than_the_others_fails(judge, differs, words, count, odd):
    hosts = [{"host": f"n{host}"} | (differs if host in odd else {}) for host in range(count)]
    failing = judge([cluster(count)], hosts=hosts)[1]
    assert list(failing) == [f"host n{host}" for host in odd if words]
    assert all(words in line for line in failing.values())


@pytest.mark.parametrize(("count", "slow"), [(16, 9), (16, 8), (16, 15), (4, 3), (256, 200)])
def test_a_slow_majority_is_named(judge, count, slow):
    noise = np.exp(0.05 * np.random.default_rng(1).standard_normal(count))
    made = cluster(count, each=lambda host, _: {"time_median_s": noise[host] * (1 + (host < slow))})
    assert set(judge([made])[1]) == {f"host n{host}" for host in range(slow)}


@pytest.mark.parametrize(
    ("times", "sound"),
    [
        ([1, 1.6, 3] * 4, 1),
        ([1, 1.5, 2.2, 3.3, 5, 7, 10, 15], 1.5),
        ([1 + host / 16 for host in range(32)], 2),
    ],
)
def test_hosts_that_differ_widely_are_not_excused_by_their_scatter(judge, times, sound):
    rows = [cluster(len(times), each=lambda host, _: {"time_median_s": times[host]})]
    outcome, failing, _ = judge(rows)
    assert outcome == "FAIL"
    assert "host n0" not in failing
    assert {f"host n{host}" for host, time in enumerate(times) if time > sound} <= set(failing)


@pytest.mark.parametrize(("data", "slowdown"), [("resident", 1.5), ("pinned", 4.0)])
def test_a_slot_that_is_far_too_slow_in_every_host_fails(judge, data, slowdown):
    def each(_, slot):
        return {"time_median_s": slowdown} if slot == 2 else {}

    failing = judge([cluster(4, 4, "triad", "cuda", each=each, data=data)])[1]
    assert set(failing) == {f"GPU GPU-{host}-2 on n{host}" for host in range(4)}


def test_a_slow_majority_of_network_cards_is_named(judge):
    made = links(16, lambda a, b: 4e-4 if min(a, b) < 9 else 2e-4)
    assert set(judge([made])[1]) == {f"host node{host}" for host in range(9)}


def test_a_slot_meets_the_same_slot_in_the_other_hosts(judge):
    def copies(hosts, odd=None):
        def each(host, slot):
            return {"time_median_s": 1.2 if slot in (1, 4) or (host, slot) == odd else 1.0}

        return [cluster(hosts, 8, backend="cuda", each=each, data="pinned")]

    assert judge(copies(16))[0] == "PASS"
    assert list(judge(copies(16, (3, 2)))[1]) == ["GPU GPU-3-2 on n3"]
    assert judge(copies(1))[0] == "NO VERDICT"


def bridged(hosts, dead=(), **fields):
    lines = []
    for host, (a, b) in itertools.product(range(hosts), itertools.combinations(range(4), 2)):
        rate = 150.0 if (a, b) in ((0, 1), (2, 3)) and (host, a) not in dead else 20.0
        lines.append(
            {"host": f"n{host}", "peer_host": f"n{host}", "rank": 4 * host + a}
            | {"peer_rank": 4 * host + b, "gpu_uuid": f"GPU-{a}", "peer_gpu_uuid": f"GPU-{b}"}
            | {"gbytes_per_s": rate, "latency_s": 2**22 / rate / 1e9}
        )
    return [network("links", 2**22, 1e-4, "cuda", ranks=4 * hosts, link_times=lines, **fields)]


@pytest.mark.parametrize("hosts", [2, 3, 16])
def test_a_pair_of_gpus_meets_the_same_pair_in_the_other_hosts(judge, hosts):
    assert judge(bridged(hosts))[0] == "PASS"
    assert list(judge(bridged(hosts, [(1, 2)]))[1]) == ["link GPU-2 on n1 to GPU-3 on n1"]


def test_the_verdict_says_which_path_joined_the_gpus(judge):
    assert "through host memory, so NVLink" in judge(bridged(2, mpi_buffers="pinned"))[2]
    assert "with GPU-aware MPI" in judge(bridged(2, mpi_buffers="device"))[2]


def test_a_lone_link_is_named_and_not_counted(judge):
    made = links(2, lambda a, b: 1e-4)
    made["link_times"][0].update(host="n0", peer_host="n1")
    outcome, _, out = judge([cluster(2), made])
    assert (outcome, out.splitlines()[0].endswith(": 2 hosts.")) == ("PASS", True)
    assert "Not judged: links on openmp, for want of a limit or a peer (link n0 to n1)" in out


def test_a_busy_rank_excuses_only_itself(judge):
    def four(busy):
        def each(host, _):
            return {"time_median_s": 1.0 + (host == 3), "busy": float(host == busy)}

        return [cluster(4, each=each, notes="busy")]

    assert list(judge(four(0))[1]) == ["host n3"]
    outcome, _, out = judge(four(3))
    assert (outcome, "The host n3 may be slow" in out) == ("NO VERDICT", True)
    assert judge([cluster(4, each=only(3, time_median_s=2.0), notes="busy")])[0] == "NO VERDICT"
    assert judge([cluster(4, each=lambda h, _: {"busy": float(h == 0)}, notes="busy")])[0] == "PASS"


def test_a_lone_host_without_a_standard_has_no_verdict_but_gives_limits(judge, analyze, tmp_path):
    outcome, _, out = judge([cluster(1)])
    assert (outcome, "inputs/node_check.toml" in out, "--limits" in out) == (
        "NO VERDICT",
        True,
        True,
    )
    limits = tmp_path / "first.toml"
    assert analyze("check", tmp_path / "results.h5", "--write-limits", limits)[0] == 0
    assert judge([cluster(1)], limits.read_text())[0] == "PASS"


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


def test_an_unfinished_run_has_no_verdict_and_gives_no_limits(judge, analyze, tmp_path):
    assert judge([cluster(4)], plan=[1, 1])[0] == "PASS"
    outcome, _, out = judge([cluster(4)], plan=[1, 0, 0])
    assert (outcome, "with 1 of its 3 cases" in out, "--resume" in out) == (
        "NO VERDICT",
        True,
        True,
    )
    assert "is unfinished" in " ".join(analyze("summary", tmp_path / "results.h5")[1].split())
    judge([cluster(4)], None, "--write-limits", tmp_path / "first.toml", plan=[1, 0])
    assert not (tmp_path / "first.toml").exists()
    failed = cluster(4, each=only(2, status="failed", time_median_s=math.nan), status="failed")
    assert judge([failed], plan=[1, 0])[0] == "FAIL"


def test_a_gpu_that_ran_nothing_leaves_no_verdict(judge):
    gpus = [{"host": "n0", "gpu_uuid": "GPU-0-0"}]
    assert judge([gpu_triad(1, 1)], hosts=[{"host": "n0", "gpu_count": 1}], gpus=gpus)[0] == "PASS"
    out = judge([gpu_triad(1, 1)], hosts=[{"host": "n0", "gpu_count": 4}], gpus=gpus)[2]
    assert "Some GPUs had no rank: 3 of 4 on n0" in out
    assert judge([cluster(2)], gpus=gpus)[0] == "NO VERDICT"


def test_the_verdict_gives_the_share_of_memory_that_was_tested(judge):
    rows = [
        cluster(2, 2, "memtest", n=2**36, kind="memory"),
        cluster(2, 1, "memtest", "cuda", n=7 * 2**33, kind="memory"),
    ]
    hosts = [{"host": f"n{host}", "gpu_count": 1} for host in range(2)]
    gpus = [{"host": f"n{host}", "gpu_uuid": f"GPU-{host}-0"} for host in range(2)]
    out = judge(rows, hosts=hosts, gpus=gpus)[2]
    assert "memtest covered 50% of each host's memory and 88% of each GPU's memory" in out


@pytest.mark.parametrize("count", [2, 3, 4, 8])
def test_scatter_seldom_fails_a_few_hosts(count):
    rng = np.random.default_rng(count)

    def fails():
        times = 1 + 0.05 * rng.standard_normal(count)
        made = cluster(count, each=lambda host, _: {"time_median_s": times[host]})
        return bool(verdict_trials.check([verdict_trials.in_memory([made])], []).failing)

    assert sum(fails() for _ in range(200)) < 10


@pytest.mark.parametrize("kind", ["", "host", "GPU", "link"])
def test_the_trials_behind_the_manuals_rates_run(kind):
    assert verdict_trials.rate(8, kind, 3) == bool(kind)


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (lambda rows: rows, "PASS"),
        (lambda rows: [*rows, row("gemm")], "PASS"),
        (lambda rows: rows[:1], "NO VERDICT"),
        (lambda rows: [made | {"notes": "busy"} for made in rows], "NO VERDICT"),
        (lambda rows: [rows[0] | {"notes": "busy"}, *rows[1:]], "NO VERDICT"),
        (lambda rows: [row("copy", time=1.13e-3), *rows[1:]], "NO VERDICT"),
        (lambda rows: [*rows, row("gemm", status="failed")], "FAIL"),
    ],
)
def test_compare_passes_only_what_it_could_judge(write, analyze, change, verdict):
    rows = [row(kernel) for kernel in ("copy", "triad", "daxpy", "dot")]
    status, out, _ = analyze("compare", write(rows, "base.h5"), write(change(rows), "new.h5"))
    assert (status, out.splitlines()[2].partition(":")[0]) == (int(verdict != "PASS"), verdict)


def test_compare_has_no_verdict_on_an_unfinished_run(write, analyze):
    status, out, _ = analyze("compare", write([row()], "a.h5"), write([row()], "b.h5", plan=[1, 0]))
    assert (status, "NEW is unfinished" in out) == (1, True)
