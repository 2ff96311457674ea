"""Writes a paragraph of method for each system."""

from argparse import ArgumentParser, Namespace

from oxbench.commands.inputs import add_files, read_systems
from oxbench.commands.outputs import add_output, format_for, output_file, write
from oxbench.render.markup import paragraph
from oxbench.topics.run.method import method

PURPOSE = "write a paragraph on the hardware, build, sampling and validation"
_FORMATS = {".txt": "text", ".md": "markdown", ".markdown": "markdown", ".tex": "latex"}


def add_arguments(parser: ArgumentParser) -> None:
    add_files(parser)
    parser.add_argument(
        "--format",
        choices=("text", "markdown", "latex"),
        help="default: by the output's ending, .md or .tex; without one, text",
    )
    add_output(parser)


def run(options: Namespace) -> int:
    output = output_file(options)
    form = options.format or format_for(options, _FORMATS)
    systems = read_systems(options.files)
    paragraphs = (paragraph(method(system, named=len(systems) > 1), form) for system in systems)
    write(output, "\n".join(paragraphs), "the method")
    return 0
