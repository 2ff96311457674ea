"""What a file keeps when `run` or `invert` writes it again."""

import os
from pathlib import Path

import h5py
import pytest

from program import BRIEF, HOST, oxbench

COMMANDS = {
    "run": ["run", *BRIEF, "--kernel", "dot", "--size", 1, "--backend", HOST],
    "invert": ["invert", "/dev/stdin"],
}


@pytest.fixture(params=COMMANDS)
def write(request):
    return lambda *options, status=0: oxbench(
        *COMMANDS[request.param], "-o", "out.h5", *options, input="2\n", status=status, umask=0o022
    )


def test_the_mode_and_owner_are_kept(write):
    path = Path("out.h5")
    write()
    assert path.stat().st_mode & 0o777 == 0o644
    if os.getuid() == 0:
        os.chown(path, 1, 2)
    owner = (path.stat().st_uid, path.stat().st_gid)
    for mode in (0o600, 0o664):
        path.write_text("old")
        path.chmod(mode)
        write("--force")
        assert h5py.is_hdf5(path)
        assert path.stat().st_mode & 0o777 == mode
        assert (path.stat().st_uid, path.stat().st_gid) == owner


def test_links_are_kept_even_before_their_file_exists(write):
    Path("scratch").mkdir()
    Path("out.h5").symlink_to("scratch/latest.h5")
    Path("scratch/latest.h5").symlink_to("first.h5")
    for options in ([], ["--force"]):
        write(*options)
        assert Path("out.h5").is_symlink()
        assert Path("scratch/latest.h5").is_symlink()
        assert h5py.is_hdf5("scratch/first.h5")
    assert sorted(os.listdir("scratch")) == ["first.h5", "latest.h5"]


@pytest.mark.parametrize(
    ("target", "cause"), [("absent/r.h5", "No such file"), ("out.h5", "symbolic links")]
)
def test_a_link_that_leads_nowhere_is_refused_and_kept(write, target, cause):
    Path("out.h5").symlink_to(target)
    assert cause in write("--force", status=2).stderr
    assert os.readlink("out.h5") == target
