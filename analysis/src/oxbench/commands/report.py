"""Writes what every topic finds and plots as one HTML page."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from oxbench.commands.inputs import add_cpu_from, add_files, parse_words, read_systems
from oxbench.commands.outputs import check_output, format_for, write
from oxbench.errors import InputError
from oxbench.progress import track
from oxbench.render.document import Section
from oxbench.results.profiles import are_profiles
from oxbench.results.systems import System
from oxbench.topics import Conclusions
from oxbench.topics.profile import wording
from oxbench.topics.profile.breakdown import break_down
from oxbench.topics.run.left_out import find_left_out
from oxbench.topics.run.summary import left_out_sentence
from oxbench.topics.speed import summary as speed

if TYPE_CHECKING:
    from oxbench.render.page import Families

PURPOSE = "write the findings and plots as one HTML page"
_FORMATS = {".html": "html", ".htm": "html"}
# TeX's points, since that is what \the\columnwidth prints.
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}
_NARROWEST, _COLUMN, _WIDEST = 3, 3.3, 20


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
        type=parse_words,
        metavar="LIST",
        help="draw only the plots whose names hold one of these, as in roofline,break-even-gemm",
    )
    parser.add_argument(
        "--width",
        type=_inches,
        metavar="LENGTH",
        help="of the files of --figures: column (3.3in), or a length such as 8.5cm, 252pt or 7in",
    )
    parser.add_argument(
        "--no-titles", action="store_true", help="leave the titles out of the files of --figures"
    )
    add_cpu_from(parser)


def run(options: Namespace) -> int:
    check_output(options.output)
    format_for(options, _FORMATS)
    if (options.width or options.no_titles) and not options.figures:
        raise InputError("--width and --no-titles shape the files of --figures DIR: give that too")
    if are_profiles(options.files + (options.cpu_from or [])):
        write(options.output, _page_of_profiles(options), "the report")
        return 0
    systems = read_systems(options.files, options.cpu_from)
    found = [Conclusions(system) for system in track(systems, "Analysing")]
    families = plot_families(found)
    if options.figures and not families:
        raise InputError(f"--figures: these results give no plot. {_why_no_plot(systems)}")
    summaries = [conclusions.sections() for conclusions in found]
    write(options.output, _page(systems, summaries, families, options), "the report")
    return 0


def _page(
    systems: list[System], summaries: list[list[Section]], families: Families, options: Namespace
) -> str:
    from oxbench.render.canvas import Layout  # Matplotlib is slow to import.
    from oxbench.render.page import build_page

    layout = Layout(options.width or Layout().width, titled=not options.no_titles)
    return build_page(systems, summaries, families, options.figures, options.plots, layout)


def _page_of_profiles(options: Namespace) -> str:
    profiles = [break_down(path) for path in (options.cpu_from or []) + options.files]
    from oxbench.topics.profile import plots

    summaries = wording.summaries(profiles, wording.PAGE)
    return _page([], summaries, plots.plot_families(profiles), options)


def plot_families(found: list[Conclusions]) -> Families:
    from oxbench.topics.speed.plots import plot_best_rates

    bars = plot_best_rates([cast(speed.Findings, one.by_topic["speed"]) for one in found])
    families = [("Backends side by side", bars)] if bars else []
    for conclusions in found:
        name = conclusions.system.name
        for title, plots in conclusions.plot_families():
            if len(found) > 1:
                title = f"{title}: {name}"
                plots = [replace(plot, name=f"{name} {plot.name}") for plot in plots]
            families.append((title, plots))
    return families


def _why_no_plot(systems: list[System]) -> str:
    if not any(system.measured_rows for system in systems):
        return "Every case failed or was skipped."
    left_out = [left_out_sentence(one) for system in systems for one in find_left_out(system)]
    return " ".join(left_out) or "A plot needs several sizes, backends or ranks."


def _inches(text: str) -> float:
    if text == "column":
        return _COLUMN
    try:
        inches = float(text[:-2]) / _PER_INCH[text[-2:]]
    except (KeyError, ValueError):
        raise ArgumentTypeError(f"'{text}' is not column, or a length such as 8.5cm") from None
    if not _NARROWEST <= inches <= _WIDEST:
        raise ArgumentTypeError(f"'{text}' is not between {_NARROWEST}in and {_WIDEST}in")
    return inches
