"""The memory test, and the inventory that says how much of the memory it covered."""

import re
import resource
import socket

import pytest

from expected import assert_all_ok
from program import ANALYZE, HOST, backends, measure, needs, oxbench, plan, run, table

MEMTEST = ["--kernel", "memtest"]
MIB = 2**20


def test_any_size_passes_on_every_backend_and_rank():
    rows = measure(*MEMTEST, "--size", f"1,70001,{256 * MIB + 24}", "--threads", 1, ranks=2)
    assert_all_ok(rows)
    assert len(rows) == 3 * len(backends())
    assert {(row["scaling"], row["ranks"], row["kind"]) for row in rows} == {
        ("replicated", 2, "memory")
    }
    assert rows[1]["bytes"] == 2 * 2 * 70008


@pytest.mark.parametrize("backend", backends())
@pytest.mark.parametrize("size", [4096, 4104])
@pytest.mark.parametrize("burn_in", [[], ["--duration", 0.5]])
def test_a_flipped_bit_is_named_with_its_address(backend, size, burn_in):
    variables = {"OXBENCH_FAULT": "bit", "OXBENCH_FAULT_CALL": 2}
    options = [*MEMTEST, "--size", size, "--backend", backend, *burn_in]
    rows = measure(*options, name="oxbench_faulty", env=variables, status=1)
    (message,) = (row["message"] for row in rows if row["status"] == "failed")
    words = r"address 0x\w+ \(byte (\d+) of the test\) holds (\w+), not (\w+): wrong bit 0$"
    byte, found, expected = (int(text, 0) for text in re.search(words, message).groups())
    assert (byte, found ^ expected) == (size - 8, 1)


def test_auto_plans_most_of_the_memory():
    (row,) = plan(*MEMTEST, "--backend", HOST)
    measure("--kernel", "dot", "--size", 1, "--backend", HOST, "-o", "r.h5")
    (host,) = table("r.h5", "hosts")
    assert row["n"] == pytest.approx(0.8 * host["job_memory_bytes"])


def test_auto_stays_within_the_jobs_limit_and_the_verdict_gives_the_share():
    options = ["--kernel", "memtest,dot", "--backend", HOST, "--scaling", "replicated"]
    options += ["--threads", 1, "--duration", 0.5, "-o", "r.h5"]
    rows = measure(*options, ranks=2, env={"SLURM_MEM_PER_NODE": 6000})
    (tested,) = {2 * row["n"] for row in rows if row["kernel"] == "memtest"}
    others = 2 * rows[1]["memory_bytes"]
    assert 0 < tested < 0.8 * (6000 * MIB - others)
    (host,) = table("r.h5", "hosts")
    assert (host["host"], host["ranks"]) == (socket.gethostname(), 2)
    verdict = run([*ANALYZE, "check", "r.h5"], status=None).stdout
    assert f"covered {tested / host['memory_bytes']:.0%} of the host's memory" in verdict
    # What is free differs from run to run, and that makes no other case.
    assert measure(*options, "--resume", ranks=2, env={"SLURM_MEM_PER_NODE": 5000}) == []


def test_auto_stays_within_a_limit_on_virtual_memory():
    if backends()[-1] != HOST or "sanitize" in oxbench("info").stdout:
        pytest.skip("a GPU's runtime and the sanitizers reserve terabytes of addresses")

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2000 * MIB,) * 2)

    (row,) = measure(*MEMTEST, "--backend", HOST, preexec_fn=limit, env={"OMP_NUM_THREADS": 1})
    assert (row["status"], 200 * MIB < row["n"] < 1600 * MIB) == ("ok", True)


@needs("cuda")
def test_a_burn_in_covers_most_of_a_gpus_memory():
    rows = measure(
        "--kernel", "triad,gemm,memtest", "--backend", "cuda", "--duration", 2, "-o", "r.h5"
    )
    assert_all_ok(rows)
    (gpu,) = table("r.h5", "gpus")
    (tested,) = {row["n"] for row in rows if row["kernel"] == "memtest"}
    assert min(0.85 * gpu["gpu_memory_bytes"], gpu["gpu_memory_bytes"] - 7 * 2**30) < tested
