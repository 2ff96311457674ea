"""What fails whatever the limits are: errors, slowdowns, and hardware that differs."""

import pytest

from clusters import LENIENT, cluster, gpu_triad, only
from synthetic import after, burn_in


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
