import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs shell text in an empty folder, with the job scripts in $slurm and a tiny deck.toml."""
    monkeypatch.chdir(tmp_path)
    Path("deck.toml").write_text('kernel = ["dot", "gemm"]\nsize = 40\nmax-time = 0\n')
    built = Path(os.environ.get("OXBENCH_BIN_DIR", ROOT / "build/openmp/bin")).resolve()

    def run(text, *prefix, status=0, **variables):
        """A variable that is None is removed. Gives the output, with the jobs' logs."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
        # The pretended nodes share this machine's few cores.
        merged = {**kept, "OMPI_MCA_mpi_yield_when_idle": 1, "OMP_WAIT_POLICY": "passive"}
        merged |= {"slurm": ROOT / "slurm", "OXBENCH_BIN_DIR": built, **variables}
        done = subprocess.run(
            [*prefix, "bash", "-ec", text],
            env={name: str(value) for name, value in merged.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=3000,
            check=False,
        )
        if prefix and done.returncode == 125:
            pytest.skip(done.stdout.strip())
        output = done.stdout + "".join(log.read_text() for log in Path().glob("slurm-*.out"))
        assert done.returncode == status, output
        return output

    return run


@pytest.fixture
def cluster(shell):
    """The same beside a private Slurm, in which the first job is number 1."""
    return lambda text, **options: shell(text, ROOT / "tests/slurm/cluster.sh", **options)
