"""`links` and its verdict, over real TCP between three hosts."""

import json
import os
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("OXBENCH_BIN_DIR", ROOT / "build/openmp/bin")).resolve()
LISTING = subprocess.check_output([BIN / "oxbench", "list"], text=True)
BACKEND = "serial" if "serial" in LISTING else "openmp"
pytestmark = pytest.mark.skipif("cuda" in LISTING, reason="needs a build for CPUs alone")

# Three ranks share this machine's few cores.
MPIRUN = [
    ROOT / "tests/network/mpirun.sh",
    "--bind-to",
    "none",
    "-x",
    "OMPI_MCA_mpi_yield_when_idle=1",
]
PAIRS = [("host1", "host2"), ("host1", "host3"), ("host2", "host3")]
PAUSE_IN_EACH_16_SENDS = """
#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>
int MPI_Send(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  static int sends;
  if (to == 2 && count == 8 && ++sends % 16 == 0) close(creat("paused", 0600)), sleep(1);
  return PMPI_Send(data, count, type, to, tag, comm);
}
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words, status=0, **variables):
    done = subprocess.run(
        words,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    if done.returncode == 125:
        pytest.skip(done.stdout.strip())
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done.stdout


def measure(*options, program=(BIN / "oxbench",), **others):
    deck = [ROOT / "inputs/links.toml", "--backend", BACKEND, "--max-time", "2"]
    run(*MPIRUN, *program, "run", *deck, *options, "-o", "links.h5", **others)


def analyze(command, *options, status=0):
    return run(sys.executable, "-m", "oxbench", command, "links.h5", *options, status=status)


def check(*options, status):
    headline, _, *rest = analyze("check", *options, status=status).splitlines()
    return headline, [line.strip() for line in rest if line.startswith("  ")]


def links(row):
    """The lines of /link_times, by their two hosts."""
    with h5py.File("links.h5") as file:
        table = file["link_times"].items()
        columns = {name: (c.asstr() if c.dtype == object else c)[:] for name, c in table}
    lines = [dict(zip(columns, line)) for line in zip(*columns.values())]
    own = [line for line in lines if line["row"] == row]
    assert len(own) == 3
    return {tuple(sorted((line["host"], line["peer_host"]))): line for line in own}


def test_a_sound_network_passes_with_a_line_for_each_pair():
    measure()
    # Three links on shared cores may differ too much for their peers to pass them.
    assert check(status=None)[1] == []
    Path("limits.toml").write_text('[[limit]]\nkernel = "links"\nmax.latency_s = 60\n')
    passed = "PASS: judged and found sound: 3 hosts and 3 links."
    assert check("--limits", "limits.toml", status=0) == (passed, [])
    for row, size in enumerate([8, 2**22]):
        assert sorted(links(row)) == PAIRS
        for link in links(row).values():
            assert link["status"] == "ok"
            assert link["host"] == f"host{link['rank'] + 1}"
            assert link["peer_host"] == f"host{link['peer_rank'] + 1}"
            assert link["gbytes_per_s"] == pytest.approx(size / link["latency_s"] / 1e9)


def test_other_work_on_a_core_fails_no_link():
    core = str(min(os.sched_getaffinity(0)))  # where each host puts its rank
    work = subprocess.Popen(["taskset", "-c", core, "sha1sum", "/dev/zero"])
    try:
        measure("--size", "8")
    finally:
        work.kill()
        work.wait()
    assert check(status=None)[1] == []


def test_a_pause_in_every_round_is_left_out_of_the_latency():
    Path("pause.c").write_text(PAUSE_IN_EACH_16_SENDS)
    run("mpicc", "-shared", "-fPIC", "pause.c", "-o", "pause.so")
    paused = ["env", f"LD_PRELOAD={Path('pause.so').resolve()}", BIN / "oxbench"]
    measure("--size", "8", program=paused)
    assert Path("paused").exists()
    # The mean of a round's 32 messages would be at least 1 s / 32.
    assert all(link["latency_s"] < 1 / 32 for link in links(0).values())


def test_a_shaped_host_is_named():
    measure(SLOW_HOST="host2")
    headline, faults = check(status=1)
    assert headline == "FAIL: 1 of 3 hosts failed.", faults
    (fault,) = faults
    assert fault.startswith("host host2: gbytes_per_s is")
    assert "on 2 of its 2 links" in fault

    # Half of each round trip goes at 0.0125 GB/s, so no true rate is above twice that.
    assert all(links(1)[pair]["gbytes_per_s"] < 0.0255 for pair in PAIRS if "host2" in pair)

    (system,) = json.loads(analyze("summary", "--json"))["systems"]
    (found,) = system["links"]["faults"]
    assert (found["what"], found["ends"][0]["host"]) == ("node", "host2")
    assert "slow node" in analyze("summary")


def test_a_changed_message_fails_its_links():
    faulty = ["env", "OXBENCH_FAULT=nan", "OXBENCH_FAULT_RANK=2", BIN / "oxbench_faulty"]
    measure("--size", "64", program=faulty, status=1)
    failed = [pair for pair, link in links(0).items() if link["status"] == "failed"]
    assert failed
    assert all("host3" in pair for pair in failed)
    # With a limit, the links' times are not held against each other.
    Path("limits.toml").write_text('[[limit]]\nkernel = "links"\nmax.latency_s = 60\n')
    named = [fault.partition(":")[0] for fault in check("--limits", "limits.toml", status=1)[1]]
    assert named == [f"link {first} to {second}" for first, second in sorted(failed)]
