"""Says what a GPU would do for a profiled program, or for a kernel measured in the harness."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from oxbench.commands.inputs import read_one_system, refuse_simulated
from oxbench.commands.outputs import add_json, check_output, format_for, write
from oxbench.errors import InputError
from oxbench.render import terminal
from oxbench.render.data import to_json
from oxbench.render.document import Section
from oxbench.results.profiles import files_of
from oxbench.results.systems import System
from oxbench.topics.forecast import wording
from oxbench.topics.forecast.harness import KernelOutlook, forecast_kernels
from oxbench.topics.forecast.model import Outlook
from oxbench.topics.forecast.program import ProgramOutlook, forecast_program
from oxbench.topics.forecast.rates import DECK, MissingRowsError
from oxbench.topics.profile.breakdown import break_down
from oxbench.topics.profile.wording import BRIEF, PAGE, WHOLE, Room
from oxbench.topics.run.left_out import find_left_out
from oxbench.topics.run.summary import left_out_sentence

PURPOSE = "forecast what a GPU would do for your program or kernel, from a run on a CPU"
_FORMATS = {".html": "html", ".htm": "html"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "work",
        type=Path,
        metavar="WORK",
        help="the folder of `oxbench profile`, or results with your own kernels",
    )
    parser.add_argument(
        "--on",
        type=Path,
        action="append",
        required=True,
        metavar="GPU.h5",
        help="results of the GPU, such as those of scripts/run",
    )
    parser.add_argument(
        "--cpu-from",
        type=Path,
        action="append",
        metavar="CPU.h5",
        help="results of the machine where WORK ran (default: those of --on, if it is that one)",
    )
    parser.add_argument("-o", "--output", type=Path, help="also write a page with a picture")
    parser.add_argument("--all", action="store_true", help="list every kernel")
    add_json(parser)


def run(options: Namespace) -> int:
    if options.output:
        check_output(options.output)
        format_for(options, _FORMATS)
    gpu_side = _read_machine(options.on)
    cpu_side = _read_machine(options.cpu_from) if options.cpu_from else gpu_side
    try:
        outlooks = _outlooks(options, cpu_side, gpu_side)
    except MissingRowsError as missing:
        side = gpu_side if missing.side == "GPU" else cpu_side
        left_out = "".join(f" {left_out_sentence(rows)}" for rows in find_left_out(side))
        raise InputError(
            f"{side.files[0].path}: does not show {missing.what}. On that machine, use scripts/run "
            f"or `oxbench run {DECK}`.{left_out}"
        ) from None
    if options.json:
        sys.stdout.write(to_json({"forecasts": [e for one in outlooks for e in _entries(one)]}))
    else:
        room = WHOLE if options.all else BRIEF
        sections = [section for one in outlooks for section in _sections(one, room)]
        sys.stdout.write(terminal.to_text(sections, every_row=True))
    if options.output:
        write(options.output, _page(outlooks), "the forecast")
    return 0


def _read_machine(paths: list[Path]) -> System:
    return refuse_simulated([read_one_system(paths)])[0]


def _outlooks(options: Namespace, cpu_side: System, gpu_side: System) -> Sequence[Outlook]:
    outlooks: Sequence[Outlook]
    if files_of(options.work):
        profile = break_down(options.work)
        first = profile.processes[0]
        other_cpu = _other_cpu(options, first.machine or {"cpu": first.cpu}, cpu_side)
        outlooks = [forecast_program(profile, cpu_side, gpu_side)]
    else:
        work = _read_machine([options.work])
        if not any(row.is_custom and row.on_host for row in work.measured_rows):
            raise InputError(
                f"{options.work}: is no profile, and has no valid result of a kernel of your own "
                "on a CPU"
            )
        other_cpu = _other_cpu(options, work.provenance["machine"], cpu_side)
        outlooks = forecast_kernels(work, cpu_side, gpu_side)
    for outlook in outlooks:
        outlook.cautions.extend(other_cpu)
    return outlooks


def _other_cpu(options: Namespace, ran_on: dict[str, Any], cpu_side: System) -> list[str]:
    """A caution, if --cpu-from names another CPU than WORK's. Without that option, an error."""
    measured = cpu_side.provenance["machine"]
    known = [name for name in ("cpu", "cpu_cores") if ran_on.get(name) and measured.get(name)]
    if all(ran_on[name] == measured[name] for name in known):
        return []
    one, other = (
        ", cores: ".join(str(facts[name]) for name in known) for facts in (ran_on, measured)
    )
    difference = f"ran on another CPU ({one}) than {cpu_side.files[0].path} describes ({other})"
    if not options.cpu_from:
        raise InputError(
            f"{options.work}: {difference}. Use scripts/run on the first, and give its results as "
            "--cpu-from"
        )
    return [f"It {difference}, so the forecast may be far off."]


def _entries(outlook: Outlook) -> list[dict[str, Any]]:
    """The first forecast of a profile, and each of a kernel, also has what they all share."""
    shown = (field.name for field in fields(outlook) if field.repr and field.name != "forecasts")
    shared = {name: getattr(outlook, name) for name in shown}
    return [
        vars(one) | (shared if index == 0 or isinstance(outlook, KernelOutlook) else {})
        for index, one in enumerate(outlook.forecasts)
    ]


def _sections(outlook: Outlook, room: Room) -> list[Section]:
    if isinstance(outlook, ProgramOutlook):
        return wording.of_program(outlook, room)
    assert isinstance(outlook, KernelOutlook)
    return wording.of_kernel(outlook)


def _page(outlooks: Sequence[Outlook]) -> str:
    from oxbench.render.page import build_page  # Matplotlib is slow to import.
    from oxbench.topics.forecast.plots import plot_forecast

    summaries = [_sections(outlook, PAGE) for outlook in outlooks]
    return build_page([], summaries, [("Forecasts", [*map(plot_forecast, outlooks)])], None, None)
