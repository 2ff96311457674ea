"""Where there is no GPU, in any build."""

import pytest

from program import needs, oxbench, plan

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--help"], "invert"),
        (["run", "--help"], "--dry-run"),
        (["--version"], "oxbench 1."),
        (["info"], "placement"),
        (["list"], "triad"),
    ],
)
def test_asking_works(arguments, expected):
    done = oxbench(*arguments, env=NO_GPU)
    assert expected in done.stdout
    assert done.stderr == ""


def test_a_large_job_can_be_planned():
    options = ["--kernel", "gemm", "--backend", "cuda", "--size", 65536, "--ranks", "1,256"]
    one, many = plan(*options, env=NO_GPU)
    assert many["memory_bytes"] < one["memory_bytes"] / 200


@needs("cuda")
def test_measuring_says_what_to_do():
    assert "Run it on a node with one" in oxbench("run", env=NO_GPU, status=1).stderr
