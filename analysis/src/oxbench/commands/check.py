"""Gives the verdict on health, against the user's limits if there are any."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from oxbench.commands.inputs import add_files, parse_share, read_real_systems
from oxbench.commands.outputs import check_output, say, write
from oxbench.errors import InputError
from oxbench.render import terminal
from oxbench.topics.health import judge
from oxbench.topics.health.junit import to_junit
from oxbench.topics.health.limits.first_limits import first_limits
from oxbench.topics.health.limits.limits_file import read_limits
from oxbench.topics.health.verdict import FAIL, PASS
from oxbench.topics.health.wording import verdict_lines

PURPOSE = "judge every host, GPU and link; exit 0 only if all are sound"
_USUAL_MARGIN = 0.10


def add_arguments(parser: ArgumentParser) -> None:
    add_files(parser)
    parser.add_argument(
        "--limits",
        type=Path,
        metavar="TOML",
        help="the limits to judge by; other speeds meet their peers and their own hardware",
    )
    parser.add_argument("--junit", type=Path, metavar="XML", help="also write the verdict as JUnit")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="fail results that were disturbed, such as by other work",
    )
    parser.add_argument("--no-skips", action="store_true", help="fail cases that were skipped")
    parser.add_argument(
        "--dry-run", action="store_true", help="only check the options and the limits file"
    )
    parser.add_argument(
        "--write-limits",
        type=Path,
        metavar="TOML",
        help="write limits from a finished run in which nothing failed",
    )
    parser.add_argument(
        "--margin",
        type=parse_share,
        help="the slowdown that the written limits allow, as in 0.1 or 10%% (the default)",
    )


def run(options: Namespace) -> int:
    _refuse_bad_options(options)
    limits = read_limits(options.limits) if options.limits else []
    if options.dry_run:
        return 0
    systems = read_real_systems(options.files)
    verdict, *_ = judge(systems, limits, options.strict, options.no_skips)
    try:
        print(*map(terminal.printable, verdict_lines(verdict)), sep="\n", flush=True)
    finally:  # The file is written even if the output's pipe is closed.
        if options.junit:
            write(options.junit, to_junit(verdict), "the verdict")
    if not options.write_limits:
        return 0 if verdict.outcome == PASS else 1
    if verdict.outcome == FAIL or not verdict.finished:
        why = "failed" if verdict.outcome == FAIL else "is unfinished"
        say(f"{options.write_limits} was not written, since this run {why}")
        return 1
    files = [file for system in systems for file in system.files]
    margin = _USUAL_MARGIN if options.margin is None else options.margin
    write(options.write_limits, first_limits(files, margin), "the limits")
    # Parts that only lacked a limit now have one.
    return 1 if verdict.gaps or verdict.doubtful else 0


def _refuse_bad_options(options: Namespace) -> None:
    if options.margin is not None and not (options.write_limits and options.margin < 1):
        raise InputError("--margin goes with --write-limits, and must be under 100%")
    if options.write_limits:
        check_output(options.write_limits, "--write-limits")
        if options.write_limits.is_file():
            raise InputError(f"{options.write_limits}: exists; remove it, or give another name")
    if options.junit:
        check_output(options.junit, "--junit")
        for limits in filter(None, (options.limits, options.write_limits)):
            if os.path.realpath(limits) == os.path.realpath(options.junit):
                raise InputError(f"{limits}: is the limits file; give --junit another name")
