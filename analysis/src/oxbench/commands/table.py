"""Writes the scaling, backend or break-even table for a paper."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from oxbench.commands.inputs import add_cpu_from, add_files, parse_words, read_systems
from oxbench.commands.outputs import TABLE_FORMATS, add_table_output, format_for, output_file, write
from oxbench.errors import InputError
from oxbench.grouping import distinct
from oxbench.render.markup import captioned
from oxbench.results.reading import ResultsFile
from oxbench.results.systems import System
from oxbench.topics.offload import tables as offload
from oxbench.topics.scaling import tables as scaling
from oxbench.topics.speed import tables as speed

PURPOSE = "write a table with intervals, as Markdown, CSV or LaTeX"
# What makes a system's tables, and what they need.
_TABLES = {
    "scaling": (scaling.tables, "one problem on several counts of ranks or threads"),
    "backends": (speed.tables, "a kernel that is no probe"),
    "break-even": (offload.tables, "two sizes or more on both a CPU and a GPU"),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", choices=_TABLES)
    add_files(parser)
    for field in ("kernel", "type"):
        parser.add_argument(
            f"--{field}", type=parse_words, metavar="LIST", help=f"keep only these {field}s"
        )
    add_cpu_from(parser)
    add_table_output(parser)


def run(options: Namespace) -> int:
    output = output_file(options)
    form = options.format or format_for(options, TABLE_FORMATS)
    systems = read_systems(options.files, options.cpu_from)
    for field in ("kernel", "type"):
        if wanted := getattr(options, field):
            systems = _only(systems, field, wanted)
    tables_of, needs = _TABLES[options.table]
    tables = [table for system in systems for table in tables_of(system)]
    if not tables:
        raise InputError(
            f"these results give no {options.table} table. It needs {needs}, measured undisturbed"
        )
    write(output, captioned(tables, form), "the table")
    return 0


def _only(systems: list[System], field: str, wanted: list[str]) -> list[System]:
    known = distinct(getattr(row, field) for system in systems for row in system.all_rows)
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"--{field}: these results have no {unknown[0]}, only {', '.join(known)}")

    def narrowed(file: ResultsFile) -> ResultsFile:
        return file.only(lambda row: getattr(row, field) in wanted)

    return [replace(system, files=list(map(narrowed, system.files))) for system in systems]
