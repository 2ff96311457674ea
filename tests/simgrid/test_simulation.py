"""The real program on a simulated fat tree. It builds the simgrid preset, so only CI runs it."""

import json
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]
NODES = 66  # three switches, and enough for `links` to take a sample


def analyze(*arguments):
    words = [sys.executable, "-m", "oxbench", *arguments]
    return subprocess.run(words, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulation") / "r.h5"
    deck = [ROOT / "inputs/simulated.toml", "--ranks", "4,all"]
    subprocess.run([ROOT / "scripts/simulate", str(NODES), *deck, "-o", path], check=True)
    return path


def test_every_row_validates_and_is_marked(results):
    rows = json.loads(analyze("export", results, "--format", "json", "-o", "-").stdout)
    whole = {row["kernel"] for row in rows if row["nodes"] == NODES}
    assert whole == {"triad", "gemm", "links"}
    for row in rows:
        assert (row["status"], "simulated" in row["notes"]) == ("ok", True), row


def test_a_link_takes_the_simulated_time_of_its_two_or_four_hops(results):
    with h5py.File(results) as file:
        links = {name: column[:] for name, column in file["link_times"].items()}
    assert len(set(links["host"]) | set(links["peer_host"])) == NODES
    same_switch = links["rank"] // 32 == links["peer_rank"] // 32
    sending_s = 2**16 / 25e9
    assert min(links["latency_s"][same_switch]) == pytest.approx(1e-6 + sending_s, rel=0.2)
    assert min(links["latency_s"][~same_switch]) == pytest.approx(2e-6 + sending_s, rel=0.2)


def test_a_link_that_only_shared_its_cables_is_not_called_slow(tmp_path):
    links = ["--kernel", "links", "--size", "2^20", "--max-time", "0", "--timeout", "0"]
    links.append("--cfg=smpi/simulate-computation:no")  # or the real core's delays would count
    subprocess.run([ROOT / "scripts/simulate", "128", *links, "-o", tmp_path / "r.h5"], check=True)
    with h5py.File(tmp_path / "r.h5") as file:
        times = sorted(file["link_times/latency_s"])
    assert times[-1] < 1.25 * times[len(times) // 2]


def test_the_analysis_shows_it_and_gives_no_verdict(results):
    assert "This cluster is simulated" in analyze("summary", results).stdout
    assert analyze("check", results).returncode == 2
