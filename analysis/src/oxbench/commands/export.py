"""Writes the results as they are, for other programs."""

from argparse import ArgumentParser, Namespace

from oxbench.commands.inputs import add_files, read_real_systems, read_systems
from oxbench.commands.outputs import add_output, format_for, output_file, write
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
    output, paths, per = output_file(options), options.files, options.per
    form = options.format or format_for(options, _FORMATS)
    if form == "prometheus":
        text = to_prometheus(read_real_systems(paths), [per] if per else list(FIELDS))
    elif per in ("rank", "link"):
        found = lines(read_systems(paths), per)
        text = to_json([*found]) if form == "json" else to_csv(FIELDS[per], map(dict.values, found))
    elif form == "json":
        text = to_json(load(paths).to_dict("records"))
    else:
        frame = load(paths)
        text = to_csv(frame.columns, frame.itertuples(index=False, name=None))
    write(output, text, "the results")
    return 0
