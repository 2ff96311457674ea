"""Rows from a simulator are shown, and judge no real machine."""

import pytest

import synthetic


@pytest.fixture
def files(write):
    rows = synthetic.offload_study(["daxpy"])
    return write(rows, "real.h5"), write([row | {"notes": "simulated"} for row in rows], "sim.h5")


def test_they_are_a_system_of_their_own_and_say_so(files, systems, analyze):
    real, simulated = systems(*files)
    assert simulated["name"] == f"{real['name']} (simulated)"
    assert "This cluster is simulated" in analyze("summary", files[1])[1]
    assert "simulated" not in analyze("summary", files[0])[1].replace(str(files[0]), "")


@pytest.mark.parametrize(
    "command",
    [
        ["check"],
        ["compare"],
        ["advise", "--flops", "1e9", "--bytes", "1e9", "--upload", "0", "--download", "0"],
        ["export", "--format", "prometheus", "-o", "-"],
    ],
)
def test_a_verdict_on_a_real_machine_refuses_them(files, analyze, command):
    status, out, err = analyze(*command, *files)
    assert (status, out) == (2, "")
    assert "simulated" in err


def test_two_simulations_can_be_compared(files, analyze):
    assert analyze("compare", files[1], files[1])[0] == 0
