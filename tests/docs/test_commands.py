"""The commands of the README and the manual run as they are written, each page's in their order."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from pages import commands_in

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
OXBENCH = Path(os.environ.get("OXBENCH_BIN_DIR", ROOT / "build/openmp/bin")).resolve() / "oxbench"
BACKENDS = re.search("backends: (.*)", subprocess.check_output([OXBENCH, "list"], text=True))[1]
HAS_GPU = "cuda" in BACKENDS and subprocess.getoutput("nvidia-smi -L").startswith("GPU")
NO_GPU_MESSAGE = (
    "no usable GPU|ranks have 0 of" if "cuda" in BACKENDS else "built without CUDA|has no cuda"
)

# Placeholders, and counts that are too large for the private Slurm or for this machine.
CUTS = {
    r"\bPARTITION\b": "all",
    r"(?<=--gpus-per-node=)\w+:(?=\d)": "3090:",
    r"( -[Nnc] ?| --(?:nodes|(?:ntasks|gpus)-per-node)=(?:\w+:)?)(?:[3-9]|\d\d+)(?= )": r"\g<1>2",
}
RUN_ARGUMENTS = re.compile(
    r"(?:oxbench run|scripts/run|(?:bash|sbatch) .*?slurm/\w+\.sh)((?:\\\n|[^|;>\n])*)"
)


def cases():
    for path in PAGES:
        page = str(path.relative_to(ROOT))
        try:
            commands = commands_in(path.read_text())
        except ValueError as error:
            raise ValueError(f"{page}, {error}") from None
        for command in commands:
            needs = [f"needs-{need}" for need in sorted(command.needs)]
            name = "-".join([f"{page}:{command.line}", command.text.split()[0], *needs])
            # A page's commands build on each other, so one worker runs them all.
            yield pytest.param(page, command, id=name, marks=pytest.mark.xdist_group(page))


def run(checkout, text, *prefix):
    """Gives the exit status, and the output with the log of a job."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("OXBENCH_", "SLURM_", "OMP_"))}
    variables = {
        "PATH": f"{checkout}/bin:{os.environ['PATH']}",
        "PYTHONPATH": f"{ROOT}/analysis/src:{os.environ.get('PYTHONPATH', '')}".rstrip(":"),
        "OXBENCH_BIN_DIR": f"{checkout}/bin",
        "REAL_OXBENCH": str(OXBENCH),
        "EDITOR": "cat",
        "OMP_WAIT_POLICY": "passive",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }
    done = subprocess.run(
        [*prefix, "bash", "-eo", "pipefail", "-c", text],
        cwd=checkout,
        env=kept | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    )
    output = done.stdout
    for log in checkout.glob("slurm-*.out"):
        output += log.read_text()
        log.unlink()
    return done.returncode, f"$ {text}\n{output}"


def succeed(checkout, text):
    status, output = run(checkout, text)
    assert status == 0, output


def submit(checkout, text, needs_gpu):
    if "openmp" not in BACKENDS:
        pytest.skip("the job scripts need OpenMP")
    status, output = run(
        checkout, text.replace("sbatch ", "submit "), ROOT / "tests/slurm/cluster.sh"
    )
    if status == 125:
        pytest.skip(output.splitlines()[-1])
    assert "has stopped" not in output, output  # --timeout ends a job with status 1 too
    if needs_gpu and not HAS_GPU:
        assert status == 1, output
        assert re.search(NO_GPU_MESSAGE, " ".join(output.split())), output
    else:
        assert status == 0, output


def check_that_its_files_exist(command):
    """All that can be asked of a command that is not run here."""
    for word in shlex.split(command.text):
        if re.match(r"(\./)?(\.ci|analysis|cmake|inputs|scripts|slurm|tests)/", word):
            assert (ROOT / word).exists(), word
    if command.tested_by:
        file, _, function = command.tested_by.partition("::")
        assert (ROOT / file).is_file(), file
        assert not function or f"{function}(" in (ROOT / file).read_text(), command.tested_by


@pytest.mark.parametrize(("page", "command"), list(cases()))
def test_command(checkout_for, page, command):
    checkout = checkout_for(page)
    if "cuda" not in BACKENDS:  # A job script would insist on this machine's GPUs.
        (checkout / "bin/nvidia-smi").write_text("#!/bin/sh\n")
        (checkout / "bin/nvidia-smi").chmod(0o755)
    for text in command.preparation:
        succeed(checkout, text)
    # The run below is cut, so the sizes and times of the page are put to the planner.
    if arguments := RUN_ARGUMENTS.search(command.text):
        planned = re.sub(r"--limits \S+|--strict", "", arguments[1])  # acceptance.sh's own
        planner = OXBENCH.with_name("stencil") if "--kernel stencil" in planned else OXBENCH
        succeed(checkout, f"{shlex.quote(str(planner))} run --dry-run {planned}")

    lacking = sorted(command.needs - {"gpu"})
    if command.tested_by or lacking:
        check_that_its_files_exist(command)
        reason = f"needs {' and '.join(lacking)}" if lacking else f"tested by {command.tested_by}"
        pytest.skip(f"{page}:{command.line} {reason}")

    text = command.text
    for pattern, replacement in CUTS.items():
        text = re.sub(pattern, replacement, text)
    if re.search(r"\b(sbatch|salloc|srun) ", text):
        submit(checkout, text, "gpu" in command.needs)
    elif "gpu" in command.needs and not HAS_GPU:
        check_that_its_files_exist(command)
        pytest.skip(f"{page}:{command.line} needs a GPU" + (", so only planned" * bool(arguments)))
    elif "cuda" in BACKENDS and not HAS_GPU:
        pytest.skip("a CUDA build measures nothing without a GPU")
    elif re.search("openmp|bash slurm/", text) and "openmp" not in BACKENDS:
        pytest.skip(f"{page}:{command.line} needs a build with OpenMP")
    else:
        succeed(checkout, text)
