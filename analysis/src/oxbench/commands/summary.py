"""Prints what every topic finds."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from oxbench.commands.inputs import (
    add_cpu_from,
    add_files,
    read_systems,
)
from oxbench.commands.outputs import (
    add_json,
)
from oxbench.findings import conclude
from oxbench.progress import track
from oxbench.render import terminal
from oxbench.render.data import to_json
from oxbench.wording.summary import summary

PURPOSE = "print the answer, and the tables that fit in 60 lines"


def add_arguments(parser: ArgumentParser) -> None:
    add_files(parser)
    add_cpu_from(parser)
    add_json(parser)
    parser.add_argument("--all", action="store_true", help="print every table, whole")
    parser.add_argument(
        "--answer-last", action="store_true", help="end with the answer, as suits a job's log"
    )


def run(options: Namespace) -> int:
    systems = read_systems(options.files, options.cpu_from)
    found = [conclude(system) for system in track(systems, "Analysing")]
    if options.json:
        sys.stdout.write(to_json({"systems": found}))
    else:
        summaries = [summary(findings) for findings in found]
        sys.stdout.write(terminal.render_summaries(summaries, options.all, options.answer_last))
    return 0
