import functools
import shlex
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture(scope="session")
def checkout_for(tmp_path_factory):
    """Gives each page a folder like a checkout that is set up and built, with its programs in bin/.

    It has no script that would build or test again, so such a command fails without a mark.
    """

    @functools.cache
    def make(page):
        checkout = tmp_path_factory.mktemp(Path(page).stem)
        for folder in ["inputs", "slurm", "analysis/sample", "scripts/lib"]:
            shutil.copytree(ROOT / folder, checkout / folder)
        shutil.copy(ROOT / "scripts/run", checkout / "scripts")
        with (checkout / "scripts/lib/python.sh").open("a") as library:
            library.write("set_up_packages() { true; }\nset_up_python() { true; }\n")
        write_script(checkout / "scripts/build", '[ $# = 0 ] && echo "$OXBENCH_BIN_DIR"')

        programs = checkout / "bin"
        programs.mkdir()
        shutil.copy(ROOT / "tests/docs/small_oxbench.sh", programs / "oxbench")
        python = shlex.quote(sys.executable)
        write_script(programs / "python", f'exec {python} "$@"')
        write_script(programs / "oxbench-analyze", f'exec {python} -m oxbench "$@"')
        (checkout / "build/venv").mkdir(parents=True)
        (checkout / "build/venv/bin").symlink_to(programs)
        return checkout

    return make
