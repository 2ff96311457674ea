"""Messages, and telling a slow node from a slow link."""

import itertools
import math

import h5py
import numpy as np
import pytest

from oxbench.render.canvas import build
from oxbench.results.reading import read
from oxbench.topics.health import summary as health
from oxbench.topics.health.links import check_links
from oxbench.topics.health.plots import plot_link_matrices
from oxbench.topics.network import plots
from oxbench.topics.network.summary import Findings
from synthetic import in_memory, links, message_study, network, row


def named(*rows):
    faults = check_links(in_memory(rows).all_rows).faults
    return [(f.what, *(end.gpu_uuid or end.host for end in f.ends)) for f in faults]


def slowed(factor, *ends):
    return lambda a, b: 1e-4 * (factor if set(ends) <= {a, b} else 1)


@pytest.mark.parametrize(("count", "factor"), [(3, 5), (4, 2.5), (8, 1.5), (64, 1.3)])
def test_a_slow_node_is_told_from_a_slow_link(count, factor):
    assert named(links(count, slowed(1))) == []
    assert named(links(count, slowed(factor, 1))) == [("node", "node1")]
    assert named(links(count, slowed(factor, 0, 2))) == [("link", "node0", "node2")]
    assert named(links(count, slowed(factor, 1), gpus=True)) == [("gpu", "GPU-1")]
    assert named(links(count, slowed(factor, 0, 2), gpus=True)) == [("link", "GPU-0", "GPU-2")]


@pytest.mark.parametrize(("taper", "faults"), [(4, 0), (10, 16)])
def test_most_routes_may_be_slower_than_the_shortest_but_not_by_any_factor(taper, faults):
    two_switches = links(16, lambda a, b: 1e-4 * (1 if (a < 8) == (b < 8) else taper))
    assert len(named(two_switches)) == faults


def test_latency_may_differ_by_a_switch_or_two():
    assert named(links(16, slowed(1.8, 3), n=8)) == []
    (fault,) = check_links(in_memory([links(16, slowed(3, 3), n=8)]).all_rows).faults
    assert (fault.measure, fault.slow_links, fault.links) == ("latency", 15, 15)
    assert (fault.value, fault.cutoff) == pytest.approx((3e-4, 2e-4))


@pytest.mark.parametrize("notes", ["", "busy", "oversubscribed"])
def test_three_noisy_nodes(notes):
    for noise in itertools.product((1, 2, 3), repeat=3):

        def three(factor, noise=noise):
            return links(3, lambda a, b: slowed(factor, 2)(a, b) * noise[a + b - 1], notes=notes)

        assert named(three(1)) == []
        assert named(three(15)) == [("node", "node2")]
    assert named(links(16, slowed(3, 2), notes=notes)) == ([] if notes else [("node", "node2")])


def test_a_sample_of_many_nodes_allows_for_the_number_of_links():
    rng = np.random.default_rng(3)
    pairs = [pair for _ in range(16) for pair in rng.permutation(512).reshape(-1, 2).tolist()]

    def noisy(factor):
        return lambda a, b: slowed(factor, 77)(a, b) * math.exp(0.1 * rng.standard_normal())

    assert named(links(512, noisy(1), pairs=pairs)) == []
    assert named(links(512, noisy(2), pairs=pairs)) == [("node", "node77")]


def test_links_within_a_node_meet_only_their_like():
    def gpus(node, latency):
        for line in links(3, latency, gpus=True)["link_times"]:
            for prefix in ("", "peer_"):
                line[f"{prefix}rank"] += 3 * node
                line[f"{prefix}host"] = f"node{node}"
                line[f"{prefix}gpu_uuid"] += f"-of-{node}"
            yield line

    def cluster(last):
        made = links(3, lambda a, b: 0.1)
        made["link_times"] += [*gpus(0, slowed(5, 2)), *gpus(1, slowed(5, 2)), *gpus(2, last)]
        return made

    assert named(cluster(slowed(5, 2))) == []
    assert named(cluster(slowed(200, 2))) == [("gpu", "GPU-2-of-2")]
    models = [{"gpu": "new"}] * 6 + [{"gpu": "old"}] * 3
    assert named(cluster(lambda a, b: 0.01) | {"rank_times": models}) == []
    assert len(named(cluster(lambda a, b: 0.01))) == 3


def test_a_failed_link_is_named_once_even_in_busy_rows():
    rows = [links(4, slowed(math.nan, 1, 3), n, status="failed", notes="busy") for n in (8, 2**20)]
    assert named(*rows) == [("link", "node1", "node3")]


@pytest.mark.parametrize("notes", ["busy", "oversubscribed"])
def test_a_long_latency_on_shared_cores_is_in_doubt(notes, summary):
    shared = links(3, slowed(1000, 2), n=8, notes=notes)
    assert named(shared) == []
    text = summary([shared])
    assert all(words in text for words in ("other work on the nodes may explain", "node2 8 B"))
    assert "network is slow" not in text
    assert named(shared, links(3, slowed(9, 2), n=64)) == [("node", "node2")]


def test_the_latest_day_counts_and_its_typical_pass():
    def day(number, factor):
        return links(8, slowed(factor, 1), file=f"{number}.h5", started=f"2026-03-0{number}")

    assert named(day(3, 2), day(1, 1), day(2, 1)) == [("node", "node1")]
    assert named(day(1, 2), day(2, 2), day(3, 1)) == []
    assert named(day(1, 2), day(1, 1), day(1, 1)) == []


def test_the_summary_names_what_is_slow_or_failed(summary):
    text = summary([links(3, slowed(40, 2)), links(4, slowed(math.nan, 0, 1), gpus=True)])
    assert "slow node node2 1 MiB 0.262 GB/s 8.35 GB/s 40.0 2 of 2" in text
    assert "failed link node0 GPU-0 to node0 GPU-1" in text
    assert "no node, GPU or link is slower" in summary([links(3, slowed(1))])
    busy = summary([links(3, slowed(40, 2), notes="busy")])
    assert all(text in busy for text in ("slow node node2", "GB/s busy", "with more tolerance"))
    assert "no other to be compared with" in summary([links(2, slowed(1))])


@pytest.mark.parametrize(("count", "cells"), [(3, 3), (4096, 64)])
def test_the_matrix_shows_a_slow_node_at_any_size(count, cells):
    ring = [(node, (node + count // 3) % count) for node in range(count)]
    (plot,) = plot_link_matrices(
        health.Findings(in_memory([links(count, slowed(9, 1), pairs=ring)]))
    )
    shown = build(plot).axes[0].images[0].get_array()
    assert (shown.shape, (shown > 8).sum()) == ((cells, cells), 4)


def test_latency_and_bandwidth_by_route_and_memory(findings, summary):
    curves = [c for c in findings(message_study())["network"] if c["kernel"] == "pingpong"]
    routes = [(curve["nodes"], curve["mpi_buffers"]) for curve in curves]
    assert routes == [(1, "host"), (2, "host"), (2, "pinned")]
    latencies = [curve["smallest"]["latency_s"]["value"] for curve in curves]
    assert latencies == pytest.approx([4e-7, 2e-6, 2e-5], rel=0.01)
    rates = [curve["fastest"]["gbytes_per_s"]["value"] for curve in curves]
    assert rates == pytest.approx([10, 25, 10], rel=0.01)
    text = summary(message_study())
    assert "between nodes GPU memory, staged 20.0 µs 8 B 9.99 128 MiB" in text
    assert "allreduce openmp 2 ranks on 1 node host memory 401 ns" in text
    drawn = plots.plot_messages(Findings(in_memory(message_study())))
    assert [len(build(plot).axes[1].lines) for plot in drawn] == [3, 3]


def test_network_rows_never_name_a_slow_rank(findings):
    own = [{"host": f"node{rank}", "time_median_s": 1.0 + 9 * rank} for rank in range(2)]
    made = network("pingpong", 8, 1e-6, scaling="replicated", rank_times=own)
    assert findings([made])["node_check"]["cases"] == 0


def test_compressed_tables_are_read(write):
    own = [{"power_w": 300.0, "gpu_ecc_errors": math.nan}] * 1200
    rows = [row(rank_times=own), links(3, slowed(2, 0))]
    first, second = read(write(rows, compression="gzip")).rows
    assert [time.power_w for time in first.rank_times] == [300] * 1200
    assert math.isnan(first.rank_times[-1].gpu_ecc_errors)
    assert [link.latency_s for link in second.link_times] == [2e-4, 2e-4, 1e-4]


@pytest.mark.parametrize(
    ("name", "values"),
    [("row", [0, 0, 1]), ("row", [0, 0, -1]), ("latency_s", [1.0]), ("host", [1] * 3)],
)
def test_a_bad_table_of_links_is_named(write, analyze, name, values):
    path = write([links(3, slowed(1))])
    with h5py.File(path, "a") as file:
        del file["link_times"][name]
        file["link_times"][name] = values
    status, _, err = analyze("summary", path)
    assert (status, f"/link_times/{name}" in err) == (2, True)
