"""Prints what every topic finds."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from oxbench.commands.inputs import add_cpu_from, add_files, read_systems
from oxbench.commands.outputs import add_json
from oxbench.progress import track
from oxbench.render import terminal
from oxbench.render.data import to_json
from oxbench.results.choosing import position
from oxbench.topics import Conclusions

PURPOSE = "print the answer, and the tables that fit in 60 lines"
# The keys of --json keep their order and their names. Any other follows these.
_KEY_ORDER = (
    "name", "files", "provenance", "best_rates", "break_even", "reuse", "launch", "peers", "steps",
    "scaling", "node_check", "devices", "roofline", "probes", "problems", "cautions", "left_out",
    "withheld", "network", "links", "burn_ins", "energy", "trends", "headlines", "health",
)  # fmt: skip
_KEY_NAMES = {"vendor_ratios": "peers"}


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
    found = [Conclusions(system) for system in track(systems, "Analysing")]
    if options.json:
        sys.stdout.write(to_json({"systems": list(map(_published, found))}))
    else:
        summaries = [conclusions.sections() for conclusions in found]
        sys.stdout.write(terminal.summaries_to_text(summaries, options.all, options.answer_last))
    return 0


def _published(conclusions: Conclusions) -> dict[str, Any]:
    found = {_KEY_NAMES.get(name, name): value for name, value in conclusions.findings().items()}
    return {key: found[key] for key in sorted(found, key=lambda key: position(key, _KEY_ORDER))}
