"""Writes what every topic finds and plots as one HTML page."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from oxbench.commands.inputs import (
    add_cpu_from,
    add_files,
    read_systems,
)
from oxbench.commands.outputs import (
    check_output,
    format_for,
    write,
)
from oxbench.findings import conclude
from oxbench.progress import track

PURPOSE = "write the findings and plots as one HTML page"
_FORMATS = {".html": "html", ".htm": "html"}


def add_arguments(parser: ArgumentParser) -> None:
    add_files(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default="report.html",
        help="the page to write (default: report.html)",
    )
    parser.add_argument(
        "--figures", type=Path, metavar="DIR", help="also write each plot there, as PDF and PNG"
    )
    parser.add_argument(
        "--plots",
        type=_words,
        metavar="LIST",
        help="draw only the plots whose names hold one of these, as in roofline,break-even-gemm",
    )
    add_cpu_from(parser)


def run(options: Namespace) -> int:
    check_output(options.output)
    format_for(options, _FORMATS)
    systems = read_systems(options.files, options.cpu_from)
    found = [conclude(system) for system in track(systems, "Analysing")]
    from oxbench.render.page import build_page

    write(options.output, build_page(found, options.figures, options.plots), "the report")
    return 0


def _words(text: str) -> list[str]:
    words = [word.strip() for word in text.split(",")]
    if not all(words):
        raise ArgumentTypeError(f"'{text}' is not a list such as roofline,break-even")
    return words
