"""What set-up and the build do when something is missing, wrong, or in use."""

import os
import shutil
import signal
import subprocess

import fakes
import pytest

LOCKED = 'source scripts/lib/common.sh; source scripts/lib/lock.sh; hold_lock "$0"; '


def words(text):
    """CMake wraps its messages."""
    return " ".join(text.split())


@pytest.fixture
def build_offline(run, root, tmp_path):
    """Runs scripts/build with an empty cache and no network, and returns what it says."""

    def attempt(*options, source="debian"):
        done = run(
            root / "scripts/build",
            *options,
            status=1,
            OXBENCH_PRESET="openmp",
            OXBENCH_BUILD_DIR=tmp_path / "build",
            OXBENCH_CACHE_DIR=tmp_path / "cache",
            OXBENCH_KOKKOS_SOURCE=source,
            OXBENCH_OFFLINE=1,
        )
        assert done.stdout == ""
        assert not (tmp_path / "build/lock").exists()
        return words(done.stderr)

    return attempt


def test_a_build_without_set_up_or_network_says_what_to_run(build_offline):
    assert "Run scripts/setup on a machine with a network" in build_offline()


@pytest.mark.parametrize(
    ("devices", "fault"), [("SERIAL", "lacks OPENMP"), ("SERIAL OPENMP CUDA", "also start CUDA")]
)
def test_a_site_kokkos_with_other_backends_is_not_taken(devices, fault, build_offline, tmp_path):
    fakes.kokkos_package(tmp_path, devices=devices)
    assert fault in build_offline(f"-DKokkos_DIR={tmp_path}", source="site")


def test_a_download_with_the_wrong_hash_is_not_used(run, root, tmp_path):
    archive = tmp_path / "mirror/kokkos/kokkos/releases/download/5.0.2/kokkos-5.0.2.tar.gz"
    archive.parent.mkdir(parents=True)
    archive.write_text("a proxy's error page")
    done = run(
        *["cmake", "-P", root / "cmake/fetch.cmake"],
        status=1,
        OXBENCH_CACHE_DIR=tmp_path / "cache",
        OXBENCH_MIRROR=(tmp_path / "mirror").as_uri(),
        OXBENCH_KOKKOS_SOURCE="release",
    )
    assert "its SHA-256 is" in words(done.stderr)
    assert not (tmp_path / "cache/sources").exists()


def test_missing_packages_are_listed_where_nothing_can_install_them(run, root, tmp_path):
    tools = ["bash", "dirname", "c++", "cc", "as", "ld", "make", "mpicxx", "h5cc", "mktemp"]
    for tool in filter(None, map(shutil.which, tools)):
        (tmp_path / os.path.basename(tool)).symlink_to(tool)
    done = run(root / "scripts/run", "--dry-run", status=1, PATH=tmp_path, TMPDIR=tmp_path)
    assert "apt-get install cmake patch\n" in done.stderr


def test_the_lock_lets_one_in_at_a_time(root, tmp_path):
    log = tmp_path / "log"
    script = LOCKED + 'echo in >>"$1"; sleep 0.3; echo out >>"$1"'
    command = ["bash", "-euc", script, tmp_path / "lock", log]
    jobs = [subprocess.Popen(command, cwd=root) for _ in range(3)]
    assert [job.wait() for job in jobs] == [0, 0, 0]
    assert log.read_text().split() == ["in", "out"] * 3


def test_the_lock_is_taken_from_a_killed_job_but_not_from_a_slow_one(root, tmp_path):
    def start(script, **options):
        return subprocess.Popen(
            ["bash", "-euc", LOCKED + script, tmp_path / "lock"],
            cwd=root,
            env={**os.environ, "OXBENCH_LOCK_PATIENCE": "3"},
            **options,
        )

    with start("echo holding; read", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        waiter = start("true")
        with pytest.raises(subprocess.TimeoutExpired):
            waiter.wait(timeout=6)
        holder.send_signal(signal.SIGKILL)
    assert waiter.wait(timeout=60) == 0
    assert not (tmp_path / "lock").exists()
