"""Why rows got a note and what to do about it, where the file shows the cause."""

from __future__ import annotations

from collections import Counter
from typing import Callable

from oxbench.grouping import group_pairs
from oxbench.render import units
from oxbench.results.cores import vector_bits
from oxbench.results.reading import Provenance
from oxbench.results.systems import System

_OPENBLAS_KERNELS: dict[float, str] = {256: "Haswell", 512: "SkylakeX"}
_TOOL_VARIABLES = ("KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY")


def remedy_sentences(system: System) -> list[str]:
    """One for each cause, however many rows and files it touched."""
    found = []
    for file in system.files:
        notes = Counter(note for row in file.rows if row.measured for note in row.note_list)
        for note, explain in _EXPLANATIONS.items():
            if note in notes and (text := explain(system, file.provenance)):
                found.append(((note, text), notes[note]))
    return [
        f"The note {note} is on {units.plural(sum(counts), 'result')}, because {text}."
        for (note, text), counts in group_pairs(found).items()
    ]


def _old_kernels(system: System, facts: Provenance) -> str:
    blas = str(facts["build"].get("blas", ""))
    if not blas.startswith("OpenBLAS"):
        return ""
    if forced := facts["environment"].get("OPENBLAS_CORETYPE"):
        return f"OPENBLAS_CORETYPE={forced} chose kernels for an older CPU. Unset it"
    fitting = _OPENBLAS_KERNELS.get(vector_bits(system))
    return (
        f"OpenBLAS took this CPU for a {blas.split()[-1]}. "
        + (f"Set OPENBLAS_CORETYPE={fitting}, or use" if fitting else "Use")
        + " a newer OpenBLAS"
    )


def _idle_threads(_: System, facts: Provenance) -> str:
    layer = str(facts["environment"].get("MKL_THREADING_LAYER", ""))
    if layer.lower() != "sequential" or facts["build"].get("blas") != "Intel MKL":
        return ""
    return f"MKL_THREADING_LAYER={layer} keeps MKL on one thread. Unset it"


def _reference_blas(_: System, facts: Provenance) -> str:
    library = facts["build"].get("blas", "the BLAS")
    return f"{library} is no vendor's library. Install OpenBLAS, BLIS or MKL, and build again"


def _too_many_threads(_: System, facts: Provenance) -> str:
    threads, cpus = facts["run"].get("threads", 0), facts["run"].get("cpus_per_rank", 0)
    if not (isinstance(threads, int) and isinstance(cpus, int) and threads > cpus > 0):
        return ""
    room = f"a rank's {units.plural(cpus, 'processor')}"
    if facts["environment"].get("OMP_NUM_THREADS") == str(threads):
        return f"OMP_NUM_THREADS={threads} exceeds {room}. Unset it"
    return f"{threads} threads exceed {room}. Give --threads {cpus}"


def _narrow_binding(_: System, __: Provenance) -> str:
    return (
        "the launcher bound each rank to one core. "
        "Give mpirun --bind-to none, or srun --cpus-per-task"
    )


def _tool(_: System, facts: Provenance) -> str:
    variables = [name for name in _TOOL_VARIABLES if facts["environment"].get(name)]
    return f"{variables[0]} loads a tool, which slows each launch. Unset it" if variables else ""


def _older_build(_: System, facts: Provenance) -> str:
    capability = str(facts["machine"].get("gpu_compute_capability", "")).replace(".", "")
    fix = f"Build again with -DOXBENCH_GPU_ARCH={capability}"
    return f"the build is for an older GPU. {fix}" if capability else ""


_EXPLANATIONS: dict[str, Callable[[System, Provenance], str]] = {
    "old-vendor-kernels": _old_kernels,
    "idle-vendor-threads": _idle_threads,
    "reference-blas": _reference_blas,
    "oversubscribed": _too_many_threads,
    "narrow-binding": _narrow_binding,
    "kokkos-tool": _tool,
    "older-gpu-build": _older_build,
}
