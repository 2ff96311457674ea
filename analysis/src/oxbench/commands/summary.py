"""Prints what every topic finds."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from oxbench.commands.inputs import add_cpu_from, add_files, read_one_system, read_systems
from oxbench.commands.outputs import add_json
from oxbench.progress import track
from oxbench.render import terminal
from oxbench.render.data import to_json
from oxbench.render.document import Section
from oxbench.results.choosing import position
from oxbench.results.profiles import are_profiles
from oxbench.topics import Conclusions
from oxbench.topics.profile import wording
from oxbench.topics.profile.breakdown import break_down
from oxbench.topics.profile.pairs import pair_kernels
from oxbench.topics.speed.other_gpu import gain_sentences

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
    amount = parser.add_mutually_exclusive_group()
    amount.add_argument("--all", action="store_true", help="print every table, whole")
    amount.add_argument("--answer-only", action="store_true", help="print no tables")
    parser.add_argument(
        "--answer-last", action="store_true", help="end with the answer, as suits a job's log"
    )
    parser.add_argument(
        "--other-gpu",
        type=Path,
        metavar="FILE",
        help="if no GPU was measured, say what the GPU of this file or folder would gain",
    )


def run(options: Namespace) -> int:
    if are_profiles(options.files + (options.cpu_from or [])):
        sys.stdout.write(_of_profiles(options))
        return 0
    systems = read_systems(options.files, options.cpu_from)
    found = [Conclusions(system) for system in track(systems, "Analysing")]
    if options.json:
        sys.stdout.write(to_json({"systems": list(map(_published, found))}))
    else:
        summaries = [conclusions.sections() for conclusions in found]
        for system, (answer, *_) in zip(systems, summaries):
            if options.other_gpu and all(row.on_host for row in system.all_rows):
                # The verdict stays last.
                answer.blocks[-1:-1] = gain_sentences(system, read_one_system([options.other_gpu]))
        sys.stdout.write(_text(summaries, options))
    return 0


def _text(summaries: list[list[Section]], options: Namespace) -> str:
    if options.answer_only:
        return terminal.to_text([answer for answer, *_ in summaries])
    return terminal.summaries_to_text(summaries, options.all, options.answer_last)


def _of_profiles(options: Namespace) -> str:
    profiles = [break_down(path) for path in (options.cpu_from or []) + options.files]
    if options.json:
        pairs = pair_kernels(*profiles) if len(profiles) == 2 else []
        return to_json({"profiles": profiles, "side_by_side": pairs})
    summaries = wording.summaries(profiles, wording.WHOLE if options.all else wording.BRIEF)
    return _text(summaries, options)


def _published(conclusions: Conclusions) -> dict[str, Any]:
    found = {_KEY_NAMES.get(name, name): value for name, value in conclusions.findings().items()}
    return {key: found[key] for key in sorted(found, key=lambda key: position(key, _KEY_ORDER))}
