"""One machine's CPU set against another machine's GPU."""

from dataclasses import dataclass, replace

from oxbench.errors import InputError
from oxbench.results.reading import Provenance, ResultsFile
from oxbench.results.rows import Row
from oxbench.results.systems import System

_DEVICE_FACTS = ("gpu", "device")


@dataclass(frozen=True)
class Pairing(System):
    """Its files hold only the CPU rows of one system, and the GPU rows of the other."""

    cpu_side: System
    gpu_side: System

    @property
    def provenance(self) -> Provenance:
        of_cpu, of_gpu = (side.provenance["machine"].items() for side in self.machines)
        facts = {name: value for name, value in of_cpu if not name.startswith(_DEVICE_FACTS)}
        facts |= {name: value for name, value in of_gpu if name.startswith(_DEVICE_FACTS)}
        return self.gpu_side.provenance | {"machine": facts}

    @property
    def machines(self) -> list[System]:
        return [self.cpu_side, self.gpu_side]

    def hardware_of(self, row: Row) -> str:
        side = self.cpu_side if row.on_host else self.gpu_side
        return f"{side.hardware_of(row)} in {side.name}"


def pair_systems(cpu_side: System, gpu_side: System) -> Pairing:
    if cpu_side.name == gpu_side.name:
        cpu_side, gpu_side = (
            replace(side, name=f"{side.name} ({side.files[0].path})")
            for side in (cpu_side, gpu_side)
        )
    files = [*_files_of(cpu_side, on_host=True), *_files_of(gpu_side, on_host=False)]
    name = f"The GPU of {gpu_side.name} against the CPU of {cpu_side.name}"
    return Pairing(name, files, cpu_side, gpu_side)


def _files_of(system: System, on_host: bool) -> list[ResultsFile]:
    files = [file.only(lambda row: row.on_host == on_host) for file in system.files]
    if not any(row.measured for file in files for row in file.rows):
        side, option = ("CPU", "--cpu-from") if on_host else ("GPU", "FILE")
        raise InputError(
            f"{system.files[0].path}: nothing in it was measured on a {side}, "
            f"but as {option} it has to give the {side}'s side"
        )
    return files
