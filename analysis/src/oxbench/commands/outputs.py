"""Where a command writes, and in which format."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from oxbench.errors import InputError
from oxbench.render.terminal import printable
from oxbench.render.writing import write_file
from oxbench.results.reading import is_hdf5

TABLE_FORMATS = {".md": "markdown", ".markdown": "markdown", ".csv": "csv", ".tex": "latex"}
_NEUTRAL_ENDINGS = ("", ".txt", ".dat", ".out", ".log", ".tmp")


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, help="the file to write (default: standard output)"
    )


def add_table_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("markdown", "csv", "latex"),
        help="default: by the output's ending, .md, .csv or .tex; without one, markdown",
    )
    add_output(parser)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def format_for(options: Namespace, formats: dict[str, str]) -> str:
    """The format that the output's ending asks for. The first of `formats` is the usual one."""
    ending = options.output.suffix.lower() if options.output else ""
    if ending in _NEUTRAL_ENDINGS or ending[1:].isdigit():
        return next(iter(formats.values()))
    if ending not in formats:
        remedy = ", or give --format" if len(set(formats.values())) > 1 else ""
        raise InputError(
            f"{options.output}: {options.command} cannot write {ending} files; "
            f"end the name with {' or '.join(formats)}{remedy}"
        )
    return formats[ending]


def output_file(options: Namespace) -> Path | None:
    """None stands for standard output."""
    output: Path | None = None if options.output == Path("-") else options.output
    if output:
        check_output(output)
    return output


def check_output(path: Path, option: str = "-o") -> None:
    """With `-o *.h5`, the shell would name a results file as the output."""
    if path.suffix.lower() == ".h5" or is_hdf5(path):
        raise InputError(f"{path}: will not write over an HDF5 file; give {option} another name")
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give {option} the name of a file")


def write(path: Path | None, text: str, what: str) -> None:
    if not path:
        sys.stdout.write(text)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, text.encode("utf-8", "replace"))
    print(f"Wrote {what} to {printable(str(path))}", file=sys.stderr)


def say(message: str) -> None:
    print(f"oxbench-analyze: {printable(message)}", file=sys.stderr)
