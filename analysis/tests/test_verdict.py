"""What the verdict is judged by, what leaves it open, and what it says was covered."""

import math

from clusters import LENIENT, cluster, gpu_triad, only
from synthetic import links

GPU_TRIAD = '[[limit]]\nkernel = "triad"\nbackend = "cuda"\nmin.gbytes_per_s = 2000\n'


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
