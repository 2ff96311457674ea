"""The deck of a second sweep, which finds each break-even to within 25 %."""

import math
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli
import tomli_w

from oxbench.commands.outputs import add_output, format_for, output_file, say, write
from oxbench.errors import InputError
from oxbench.grouping import group_by
from oxbench.results.reading import ResultsFile, read
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.offload.break_even import BreakEven, find_break_even
from oxbench.topics.offload.sweep_pairs import BEST_CPU, TEXTBOOK, find_sweep_pairs
from oxbench.topics.speed.held import HELD_S

PURPOSE = "write a deck that finds each break-even to within a quarter"


STEP = 1.25
_HOPELESS = 3
_HEADING = "# Sizes in steps of 25 % around each break-even, from `oxbench-analyze refine`.\n"
# A study needs no `scaling`: n is the whole problem, which is what the default means.
_FIELDS = ("type", "backend", "variant", "data", "launch", "ranks", "placement")

DeckKeys = tuple[tuple[str, Any], ...]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the results of a sweep of sizes")
    add_output(parser)


def run(options: Namespace) -> int:
    output = output_file(options)
    format_for(options, {".toml": "toml"})
    if deck := refining_deck(read(options.file)):
        write(output, deck, "the deck of a finer sweep")
    else:
        say(f"{options.file} has no break-even that a finer sweep would narrow; no deck is needed")
    return 0


def refining_deck(file: ResultsFile) -> str:
    """Empty if there is no break-even, or if each is known closely enough."""
    studies = _studies(System(str(file.path), [file]))
    return _HEADING + tomli_w.dumps(_settings(file) | {"study": studies}) if studies else ""


def _studies(system: System) -> list[dict[str, Any]]:
    swept = (row for row in system.native_rows if row.in_size_sweep and not row.is_burn_in)
    rows_at = group_by(swept, lambda row: (row.kernel, row.type, row.n))
    sizes: dict[tuple[bool, DeckKeys], set[int]] = {}
    for found in map(find_break_even, find_sweep_pairs(system)):
        if found.last_loss and found.size:
            ends = (found.last_loss, found.size)
            between = list(_sizes_between(*ends))
            # The ends are measured again, or a machine that has drifted would cross at one of them.
            again = [*between, *ends] if between else []
            for row in (row for n in ends for row in rows_at[found.kernel, found.type, n]):
                if _competes(row, found):
                    key = (not row.on_host, _deck_keys(row))
                    sizes.setdefault(key, set()).update(again)
    # The CPU runs first, so an interrupted sweep has no GPU row without all the CPU's variants.
    ordered = sorted(sizes.items(), key=lambda item: item[0][0])
    return [
        dict(keys) | {"size": ",".join(map(str, sorted(own)))} for (_, keys), own in ordered if own
    ]


def _competes(row: Row, found: BreakEven) -> bool:
    """Whether the row enters this break-even. Any variant may be the fastest at a new size."""
    if not row.on_host:
        return (row.data, row.launch) == (found.data, found.launch)
    chosen = next(cpu for _, cpu in found.by_size if cpu.n == row.n)
    if found.against != BEST_CPU:
        return row.workers == 1 and (found.against != TEXTBOOK or row.variant == "naive")
    # One thread's large GEMM would take most of the sweep's time, and cannot win.
    return row.workers >= chosen.workers or row.time_median_s < _HOPELESS * chosen.time_median_s


def _deck_keys(row: Row) -> DeckKeys:
    parameter = () if math.isnan(row.parameter) else (("parameter", int(row.parameter)),)
    fields = ((name, getattr(row, name)) for name in _FIELDS)
    return (("kernel", row.kernel_name), *fields, *parameter, *_options(row))


def _options(row: Row) -> DeckKeys:
    try:
        parts = [word.partition("=") for word in shlex.split(row.options)]
    except ValueError as error:
        raise InputError(f"{row.file}: a row's options are damaged ({error})") from error
    return tuple((name, value) for name, _, value in parts)


def _sizes_between(low: int, high: int) -> Iterator[int]:
    size = low
    while (size := max(size + 1, math.floor(size * STEP))) < high:
        yield size


def _settings(file: ResultsFile) -> dict[str, Any]:
    """The first sweep's label, threads, seed and passes, and its longest sampling times."""
    try:
        settings = tomli.loads(file.deck)
        studies = settings.pop("study", [])
        # Only brief sweeps count: at a headline's or a probe's times, this would take too long.
        sweeps = (study for study in studies if dict(study).get("size") != "auto")
        brief = [study for study in sweeps if float(study.get("min-time", 0)) < HELD_S]
        for name in ("min-time", "max-time"):
            if times := [float(study[name]) for study in brief or studies if name in study]:
                settings[name] = max(times)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{file.path}: the deck that it records is damaged ({error})") from error
    return settings
