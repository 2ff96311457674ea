"""oxbench-analyze. It exits 1 on a bad verdict or an unwritable output, and 2 on bad input."""

from __future__ import annotations

import io
import os
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import NoReturn

from oxbench import __version__
from oxbench.commands import (
    advise,
    check,
    compare,
    export,
    forecast,
    machines,
    method,
    refine,
    report,
    summary,
    table,
)
from oxbench.commands.outputs import say
from oxbench.errors import InputError
from oxbench.render.terminal import printable

_COMMANDS = (
    summary,
    report,
    machines,
    table,
    method,
    refine,
    compare,
    forecast,
    advise,
    check,
    export,
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def parser() -> ArgumentParser:
    top = _Parser(
        prog="oxbench-analyze", description="Draws conclusions from oxbench results files."
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command in _COMMANDS:
        name = command.__name__.rpartition(".")[2]
        own = commands.add_parser(name, help=command.PURPOSE, description=command.PURPOSE)
        own.set_defaults(run=command.run)
        command.add_arguments(own)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    options = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status: int = options.run(options)
        sys.stdout.flush()
        return status
    except InputError as error:
        say(str(error))
        return 2
    except BrokenPipeError:
        # Otherwise Python reports the closed pipe again, as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        target = error.filename or getattr(options, "output", None) or "the output"
        say(f"cannot write {target}: {error.strerror}")
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
