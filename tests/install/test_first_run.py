"""What scripts/run shows of its steps. All that is slow or needs root has a stand-in."""

import contextlib
import os
import pty
import re
import shutil
import subprocess

import pytest

NOISE = 'for n in $(seq 300); do echo "detail $n of $0"; echo "more of $0" >&2; done\n'


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def checkout(root, tmp_path):
    """A package is missing in it, and so are the build and the Python tool."""
    folder = tmp_path / "a checkout"
    for part in ("scripts", "slurm"):
        shutil.copytree(root / part, folder / part)
    (folder / "analysis").mkdir()
    (folder / "analysis/pyproject.toml").touch()
    packages = folder / "scripts/lib/packages.sh"
    packages.write_text(
        packages.read_text().replace("EUID", "PRETENDED_UID")
        + "find_missing_packages() { optional=() required=(); [ -e done ] || required=(cmake); }\n"
    )
    script(folder / "bin/sudo", 'exec "$@"')
    script(folder / "bin/apt-cache", "echo known")
    script(folder / "bin/apt-get", NOISE + "touch done")
    script(folder / "bin/python3", '[ "$1" = -c ] && exit\n' + NOISE)
    script(folder / "bin/cmake", '[ "$1" = --version ] && exec echo cmake version 4.0\n' + NOISE)
    script(folder / "build/venv/bin/python", NOISE)
    script(folder / "build/venv/bin/oxbench-analyze", '[ "$1" = report ] || echo "The verdict."')
    script(folder / "build/openmp/bin/oxbench", NOISE + 'touch "$4"')
    return folder


def run_on_a_terminal(checkout):
    """As a user who agrees to sudo. Gives the exit status, and what stays on the screen."""
    variables = {
        "PATH": f"{checkout}/bin:{os.environ['PATH']}",
        "OXBENCH_PRESET": "openmp",
        "PRETENDED_UID": "1000",
        "TERM": "xterm",
    }
    screen, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(["scripts/run"], cwd=checkout, env=variables, **streams) as child:
        os.close(terminal)
        os.write(screen, b"y\n")
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's input with an error.
            while True:
                shown += os.read(screen, 4096)
    os.close(screen)
    return child.returncode, re.sub(r"\r\x1b\[K(\x1b\[\?7l.*?\x1b\[\?7h)?|\r", "", shown.decode())


def test_the_first_run_asks_for_sudo_and_keeps_the_details_in_a_log(checkout):
    status, shown = run_on_a_terminal(checkout)
    assert status == 0
    assert "install cmake with sudo? [y/N]" in shown
    steps, _, ending = shown.partition("The verdict.\n")
    assert re.findall(r"oxbench: (\w+ing)", steps) == [
        "installing", "installing", "building", "measuring", "writing",
    ]  # fmt: skip
    assert re.match(r"\nNext: open results/quick-\S+\.html", ending)
    assert "--on analysis/sample --cpu-from results/quick-" in ending
    assert len(shown.splitlines()) <= 15  # which leaves 35 for the verdict
    (log,) = checkout.glob("results/*.log")
    noisy = set(re.findall(r"detail 300 of .*/(\S+)", log.read_text()))
    assert noisy == {"apt-get", "python3", "python", "cmake", "oxbench"}


@pytest.mark.parametrize("step", ["bin/apt-get", "bin/cmake", "build/openmp/bin/oxbench"])
def test_a_step_that_fails_shows_why_and_names_the_log(step, checkout):
    kept = (checkout / step).read_text().partition(NOISE)[0]
    (checkout / step).write_text(f"{kept}{NOISE}echo the cause >&2; exit 1\n")
    status, shown = run_on_a_terminal(checkout)
    (log,) = checkout.glob("results/*.log")
    assert status == 1
    assert f"The details are in results/{log.name}" in shown
    assert shown.endswith("  the cause\n")
    assert len(shown.splitlines()) <= 50
