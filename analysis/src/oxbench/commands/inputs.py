"""The arguments that several commands take, and the systems that their files hold."""

from __future__ import annotations

import math
import os
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from oxbench.errors import InputError
from oxbench.results.pairing import pair_systems
from oxbench.results.reading import read_all
from oxbench.results.systems import System, split_into_systems

# More processes would be unfair to the other users of a login node.
_MOST_READERS = 4


def add_files(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="a results file, or a folder"
    )


def add_cpu_from(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--cpu-from",
        type=Path,
        action="append",
        metavar="FILE",
        help="set the GPU against the CPU of this file or folder, in place of its own host's",
    )


def parse_share(text: str) -> float:
    digits = text.strip().removesuffix("%")
    try:
        value = float(digits)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise ArgumentTypeError(f"'{text}' is not a share such as 5% or 0.05")
    if "%" in text:
        return value / 100
    if value >= 1:
        raise ArgumentTypeError(f"'{text}' is ambiguous: write {digits}% or {value / 100:g}")
    return value


def parse_words(text: str) -> list[str]:
    words = [word.strip() for word in text.split(",")]
    if not all(words):
        raise ArgumentTypeError(f"'{text}' is not a list of names with commas between them")
    return words


def read_systems(paths: list[Path], cpu_from: list[Path] | None = None) -> list[System]:
    systems = split_into_systems(read_all(paths, min(os.cpu_count() or 1, _MOST_READERS)))
    if not cpu_from:
        return systems
    cpu_side = read_one_system(cpu_from)
    return [pair_systems(cpu_side, system) for system in systems]


def read_real_systems(paths: list[Path]) -> list[System]:
    return refuse_simulated(read_systems(paths))


def refuse_simulated(systems: list[System]) -> list[System]:
    for file in (file for system in systems for file in system.files if file.simulated):
        raise InputError(
            f"{file.path}: comes from a simulated cluster, so it says nothing about a real machine"
        )
    return systems


def read_one_system(paths: list[Path]) -> System:
    systems = read_systems(paths)
    if len(systems) > 1:
        raise InputError(
            f"{', '.join(map(str, paths))}: one side must come from one build, machine and label, "
            f"but this holds several: {'; '.join(system.name for system in systems)}"
        )
    return systems[0]
