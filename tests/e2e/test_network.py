"""pingpong, allreduce and links, on one node. tests/network has several."""

import pytest

from expected import assert_all_ok
from program import HOST, backends, faulty, measure, needs, table

BOTH = ["--kernel", "pingpong,allreduce", "--threads", 1]


def test_any_size_validates_and_the_row_says_where_the_data_lay():
    rows = measure(*BOTH, "--size", "1,9,70001", "--mpi-buffers", "pinned", ranks=3)
    assert_all_ok(rows)
    assert len(rows) == 6 * len(backends())
    for row in rows:
        assert row["mpi_buffers"] == ("pinned" if row["device"] == "gpu" else "host")
        assert (row["kind"], row["flops"], row["communication_s"]) == ("network", 0, None)
        if row["kernel"] == "pingpong":
            assert (row["ranks"], row["bytes"]) == (2, 2 * row["n"])
            assert row["latency_s"] == row["time_median_s"] / 2
        else:
            assert (row["ranks"], row["bytes"]) == (3, 8 * -(-row["n"] // 8))


@pytest.mark.parametrize(("fault", "rank"), [("nothing", ""), ("wrong", 0), ("nan", 1)])
def test_a_message_that_is_lost_or_changed_fails(fault, rank):
    rows = faulty(fault, *BOTH, "--size", 64, rank=rank, ranks=2, status=1)
    assert {(row["status"], row["latency_s"]) for row in rows} == {("failed", None)}


@pytest.mark.parametrize(("kernel", "ranks"), [("pingpong", 0), ("allreduce", 0), ("links", 2)])
def test_too_few_ranks_or_nodes_is_a_reason(kernel, ranks):
    (row,) = measure("--kernel", kernel, "--backend", HOST, ranks=ranks, status=1)
    assert (row["status"], "needs" in row["message"]) == ("skipped", True)


@needs("cuda")
def test_links_measures_every_two_gpu_ranks_of_a_node():
    assert_all_ok(measure("--kernel", "links", "--backend", "cuda", "-o", "r.h5", ranks=3))
    links = table("r.h5", "link_times")
    assert [(link["rank"], link["peer_rank"]) for link in links] == [(0, 1), (0, 2), (1, 2)]
    assert all(link["peer_gpu_uuid"].startswith("GPU-") for link in links)
