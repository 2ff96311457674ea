"""Writes the results as they are, for other programs."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from oxbench.commands.inputs import (
    add_files,
    read_real_systems,
    read_systems,
)
from oxbench.commands.outputs import (
    add_output,
    format_for,
    output_file,
    write,
)
from oxbench.render.data import to_csv, to_json
from oxbench.render.prometheus import to_prometheus
from oxbench.results.frame import load
from oxbench.results.lines import FIELDS, lines

PURPOSE = "write every row, rank or link as CSV, JSON or Prometheus' text"
_FORMATS = {".csv": "csv", ".json": "json", ".prom": "prometheus"}


def add_arguments(parser: ArgumentParser) -> None:
    add_files(parser)
    parser.add_argument(
        "--format",
        choices=("csv", "json", "prometheus"),
        help="default: by the output's ending, .csv, .json or .prom; without one, csv",
    )
    parser.add_argument(
        "--per",
        choices=("row", "rank", "link"),
        help="write a line for each of these (default: row, and all three for Prometheus)",
    )
    add_output(parser)


def run(options: Namespace) -> int:
    output = output_file(options)
    text = _exported(options.files, options.format or format_for(options, _FORMATS), options.per)
    write(output, text, "the results")
    return 0


def _exported(paths: list[Path], form: str, per: str | None) -> str:
    if form == "prometheus":
        return to_prometheus(read_real_systems(paths), [per] if per else list(FIELDS))
    if per in ("rank", "link"):
        found = lines(read_systems(paths), per)
        if form == "json":
            return to_json(list(found))
        return to_csv(FIELDS[per], (line.values() for line in found))
    frame = load(paths)
    if form == "json":
        return to_json(frame.to_dict("records"))
    return to_csv(frame.columns, frame.itertuples(index=False, name=None))
