"""Where there is no GPU, in any build."""

import platform
import re
import shutil

import pytest

from program import DEVICE, command, needs_device, oxbench, plan, run

NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": "", "ONEAPI_DEVICE_SELECTOR": "!*:*"}
GPU = DEVICE or "cuda"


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


def test_info_names_the_gpu_that_a_build_is_for():
    named = re.search(r"^ +gpu_arch +(\d+|gfx\w+)$", oxbench("info", env=NO_GPU).stdout, re.M)
    assert bool(named) == (DEVICE in ("cuda", "hip"))


def test_a_large_job_can_be_planned():
    options = ["--kernel", "gemm", "--backend", GPU, "--size", 65536, "--ranks", "1,256"]
    one, many = plan(*options, env=NO_GPU)
    assert many["memory_bytes"] < one["memory_bytes"] / 200


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="needs qemu-user on x86-64",
)
@pytest.mark.skipif(
    DEVICE in ("hip", "sycl"),
    reason="its kernels register at the start, in the compute node's code",
)
def test_an_older_processor_can_list_and_plan_every_kernel():
    emulator = ["qemu-x86_64", "-cpu", "Nehalem"]
    listing = run([*emulator, *command("list")]).stdout.split("\n\n")[0].splitlines()[1:]
    kernels = ",".join(line.split()[0] for line in listing if not line.startswith(" "))
    words = command(
        "run", "--dry-run", "--kernel", kernels, "--backend", GPU, "--data", "resident,pinned"
    )
    assert "latency" in run([*emulator, *words]).stdout


@needs_device
def test_measuring_says_what_to_do():
    assert "Run it on a node with one" in oxbench("run", env=NO_GPU, status=1).stderr
