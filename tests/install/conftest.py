"""These tests deliver the build in OXBENCH_BIN_DIR as users get it. Some need pip's network."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["OXBENCH_BIN_DIR"]).resolve().parent


@pytest.fixture(scope="session")
def run():
    def run_command(*command, cwd=None, status=0, **variables):
        """Runs a command, with variables added to the environment, or removed from it if None."""
        merged = {**os.environ, **variables}
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd,
            env={name: str(value) for name, value in merged.items() if value is not None},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run_command


@pytest.fixture(scope="session", params=["install", "archive"])
def prefix(request, run, build, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "install":
        run("cmake", "--install", build, "--prefix", folder)
        return folder
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", folder, cwd=folder)
    (archive,) = folder.glob("oxbench-*.tar.gz")
    run("tar", "xf", archive, cwd=folder)
    return folder / archive.name.removesuffix(".tar.gz")
