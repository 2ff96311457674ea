"""The command line of oxbench-analyze."""

from __future__ import annotations

import argparse
import math
import re
from pathlib import Path
from typing import NoReturn

from oxbench import __version__
from oxbench.render.terminal import printable
from oxbench.results.rows import TYPES


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def parser() -> argparse.ArgumentParser:
    main = _Parser(
        prog="oxbench-analyze", description="Draws conclusions from oxbench results files."
    )
    main.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, takes_files: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        if takes_files:
            added.add_argument(
                "files", nargs="+", type=Path, metavar="FILE", help="a results file, or a folder"
            )
        return added

    summary = command("summary", "print the answer, and the tables that fit in 60 lines")

    report = command("report", "write the findings and plots as one HTML page")
    report.add_argument(
        "-o",
        "--output",
        type=Path,
        default="report.html",
        help="the page to write (default: report.html)",
    )
    report.add_argument(
        "--figures", type=Path, metavar="DIR", help="also write each plot there, as PDF and PNG"
    )
    report.add_argument(
        "--plots",
        type=_words,
        metavar="LIST",
        help="draw only the plots whose names hold one of these, as in roofline,break-even-gemm",
    )

    for pairing in (summary, report):
        pairing.add_argument(
            "--cpu-from",
            type=Path,
            action="append",
            metavar="FILE",
            help="set the GPU against the CPU of this file or folder, in place of its own host's",
        )

    machines = command("machines", "set machines side by side, as Markdown, CSV or LaTeX")
    machines.add_argument(
        "--format",
        choices=("markdown", "csv", "latex"),
        help="default: by the output's ending, .md, .csv or .tex; without one, markdown",
    )

    refine = command("refine", "write a deck that finds each break-even to within a quarter", False)
    refine.add_argument("file", type=Path, metavar="FILE", help="the results of a sweep of sizes")

    compare = command(
        "compare",
        "compare two builds or machines; exit 0 only if no case is slower or left open",
        False,
    )
    for side in ("base", "new"):
        compare.add_argument(
            side, type=Path, metavar=side.upper(), help="a file, or a folder of repeated runs"
        )
    compare.add_argument(
        "--across", choices=("backend", "variant"), help="compare cases that differ in this field"
    )
    compare.add_argument(
        "--threshold",
        type=_share,
        default=0.05,
        help="the extra time to tolerate, as in 0.05 or 5%% (the default)",
    )

    advise = command("advise", "predict your kernel's time on the CPU and on the GPU")
    for name, meaning in (
        ("flops", "operations in one call, as in 2e9 or 2^31; a multiply-add is two"),
        ("bytes", "bytes that one call reads from and writes to memory, as in 8e9, 8GB or 512MiB"),
        ("upload", "bytes to send to the GPU before the first call"),
        ("download", "bytes to fetch after the last call"),
    ):
        advise.add_argument(
            f"--{name}",
            type=_amount if name == "flops" else _bytes,
            required=True,
            metavar=name[0].upper(),
            help=meaning,
        )
    advise.add_argument(
        "--reuse",
        type=_count,
        default=1,
        metavar="R",
        help="calls between the upload and the download (default: 1)",
    )
    advise.add_argument(
        "--type",
        type=str.lower,
        choices=TYPES,
        default="f64",
        help="the type that it computes in (default: f64)",
    )

    check = command("check", "judge every host, GPU and link; exit 0 only if all are sound")
    check.add_argument(
        "--limits",
        type=Path,
        metavar="TOML",
        help="the limits to judge by; other speeds meet their peers and their own hardware",
    )
    check.add_argument("--junit", type=Path, metavar="XML", help="also write the verdict as JUnit")
    check.add_argument(
        "--strict",
        action="store_true",
        help="fail results that were disturbed, such as by other work",
    )
    check.add_argument("--no-skips", action="store_true", help="fail cases that were skipped")
    check.add_argument(
        "--dry-run", action="store_true", help="only check the options and the limits file"
    )
    check.add_argument(
        "--write-limits",
        type=Path,
        metavar="TOML",
        help="write limits from a finished run in which nothing failed",
    )
    check.add_argument(
        "--margin",
        type=_share,
        help="the slowdown that the written limits allow, as in 0.1 or 10%% (the default)",
    )

    export = command("export", "write every row, rank or link as CSV, JSON or Prometheus' text")
    export.add_argument(
        "--format",
        choices=("csv", "json", "prometheus"),
        help="default: by the output's ending, .csv, .json or .prom; without one, csv",
    )
    export.add_argument(
        "--per",
        choices=("row", "rank", "link"),
        help="write a line for each of these (default: row, and all three for Prometheus)",
    )

    for writing in (machines, refine, export):
        writing.add_argument(
            "-o", "--output", type=Path, help="the file to write (default: standard output)"
        )
    for printing in (summary, compare, advise):
        printing.add_argument("--json", action="store_true", help="print JSON, for scripts")
    summary.add_argument("--all", action="store_true", help="print every table, whole")
    summary.add_argument(
        "--answer-last", action="store_true", help="end with the answer, as suits a job's log"
    )
    compare.add_argument("--all", action="store_true", help="do not shorten long tables")
    return main


def _words(text: str) -> list[str]:
    words = [word.strip() for word in text.split(",")]
    if not all(words):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list such as roofline,break-even")
    return words


def _amount(text: str) -> float:
    base, caret, exponent = text.partition("^")
    try:
        value = math.pow(float(base), float(exponent)) if caret else float(text)
    except (ValueError, OverflowError):
        value = math.nan
    if not 0 <= value <= 1e30:
        raise argparse.ArgumentTypeError(f"'{text}' is not an amount such as 0, 4096, 2e9 or 2^31")
    return value


def _bytes(text: str) -> float:
    typed = re.fullmatch(r"\s*(.*[\d.])\s*([kmgt]?)(i?)(b?)\s*", text, re.IGNORECASE)
    if not typed or not any(typed.groups()[1:]):
        return _amount(text)
    digits, prefix, binary, unit = typed.groups()
    if not unit or (binary and not prefix) or (unit == "b" and prefix.isupper()):
        raise argparse.ArgumentTypeError(
            f"'{text}' is ambiguous: write GB for 10^9 bytes, or GiB for 2^30, and likewise k, M, T"
        )
    power = ["", "k", "m", "g", "t"].index(prefix.lower())
    return _amount(digits) * math.pow(1024 if binary else 1000, power)


def _count(text: str) -> int:
    value = _amount(text)
    if value < 1 or not value.is_integer():
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(value)


def _share(text: str) -> float:
    digits = text.strip().removesuffix("%")
    try:
        value = float(digits)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not a share such as 5% or 0.05")
    if "%" in text:
        return value / 100
    if value >= 1:
        raise argparse.ArgumentTypeError(
            f"'{text}' is ambiguous: write {digits}% or {value / 100:g}"
        )
    return value
