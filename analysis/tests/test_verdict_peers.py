"""Each host, GPU and link against its peers, and against its own first turns."""

import itertools

import numpy as np
import pytest

import verdict_trials
from clusters import cluster, only
from oxbench.topics import health
from synthetic import after, burn_in, in_memory, links, network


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


def test_a_slot_is_compared_with_the_same_slot_in_the_other_hosts(judge):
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
def test_a_pair_of_gpus_is_compared_with_the_same_pair_in_the_other_hosts(judge, hosts):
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


@pytest.mark.parametrize("count", [2, 3, 4, 8])
def test_scatter_seldom_fails_a_few_hosts(count):
    rng = np.random.default_rng(count)

    def fails():
        times = 1 + 0.05 * rng.standard_normal(count)
        made = cluster(count, each=lambda host, _: {"time_median_s": times[host]})
        return bool(health.judge([in_memory([made])], [])[0].failing)

    assert sum(fails() for _ in range(200)) < 10


@pytest.mark.parametrize("kind", ["", "host", "GPU", "link"])
def test_the_trials_behind_the_manuals_rates_run(kind):
    assert verdict_trials.rate(8, kind, 3) == bool(kind)
