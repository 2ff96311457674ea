"""oxbench-analyze. It exits 1 on a bad verdict or an unwritable output, and 2 on bad input."""

from __future__ import annotations

import io
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from oxbench import arguments
from oxbench.advise import Kernel, advise
from oxbench.compare import compare
from oxbench.errors import InputError
from oxbench.findings import Findings, conclude
from oxbench.formats import format_for
from oxbench.progress import track
from oxbench.refine import refining_deck
from oxbench.render import terminal
from oxbench.render.data import to_csv, to_json
from oxbench.render.markup import to_markup
from oxbench.render.prometheus import to_prometheus
from oxbench.render.writing import write_file
from oxbench.results.frame import load
from oxbench.results.lines import FIELDS, lines
from oxbench.results.pairing import pair
from oxbench.results.reading import is_hdf5, read, read_all
from oxbench.results.systems import System, split_into_systems
from oxbench.topics.health import check
from oxbench.topics.health.junit import to_junit
from oxbench.topics.health.limits.first_limits import first_limits
from oxbench.topics.health.limits.limits_file import read_limits
from oxbench.topics.health.verdict import FAIL, PASS
from oxbench.topics.health.wording import verdict_lines
from oxbench.wording.advice import advice
from oxbench.wording.comparison import comparison
from oxbench.wording.machines import machines
from oxbench.wording.summary import summary
from oxbench.wording.trust import left_out_sentence

# A login node is shared.
_MOST_READERS = 4
_USUAL_MARGIN = 0.10


def main(argv: Sequence[str] | None = None) -> int:
    options = arguments.parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = _COMMANDS[options.command](options)
        sys.stdout.flush()
        return status
    except InputError as error:
        return _fail(str(error), 2)
    except BrokenPipeError:
        # Otherwise Python reports the closed pipe again, as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        target = error.filename or getattr(options, "output", None) or "the output"
        return _fail(f"cannot write {target}: {error.strerror}", 1)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _say(message: str) -> None:
    print(f"oxbench-analyze: {terminal.printable(message)}", file=sys.stderr)


def _fail(message: str, status: int) -> int:
    _say(message)
    return status


def _systems(paths: list[Path]) -> list[System]:
    return split_into_systems(read_all(paths, min(os.cpu_count() or 1, _MOST_READERS)))


def _real_systems(paths: list[Path]) -> list[System]:
    systems = _systems(paths)
    for file in (file for system in systems for file in system.files if file.simulated):
        raise InputError(
            f"{file.path}: comes from a simulated cluster, so it says nothing about a real machine"
        )
    return systems


def _one_system(paths: list[Path]) -> System:
    systems = _systems(paths)
    if len(systems) > 1:
        raise InputError(
            f"{', '.join(map(str, paths))}: one side must come from one build, machine and label, "
            f"but this holds several: {'; '.join(system.name for system in systems)}"
        )
    return systems[0]


def _findings(paths: list[Path], cpu_from: list[Path] | None = None) -> list[Findings]:
    systems = _systems(paths)
    if cpu_from:
        cpu_side = _one_system(cpu_from)
        systems = [pair(cpu_side, system) for system in systems]
    return [conclude(system) for system in track(systems, "Analysing")]


def _summary(options: Namespace) -> int:
    found = _findings(options.files, options.cpu_from)
    if options.json:
        sys.stdout.write(to_json({"systems": found}))
    else:
        summaries = [summary(findings) for findings in found]
        sys.stdout.write(terminal.render_summaries(summaries, options.all, options.answer_last))
    return 0


def _report(options: Namespace) -> int:
    _check_output(options.output)
    format_for("report", options.output)
    found = _findings(options.files, options.cpu_from)
    from oxbench.report import build_page  # Matplotlib is slow to import.

    _write(options.output, build_page(found, options.figures, options.plots), "the report")
    return 0


def _machines(options: Namespace) -> int:
    output = _output_file(options)
    form = options.format or format_for("machines", output)
    text = to_markup(machines(_findings(options.files)), form)
    _write_or_print(output, text, "the table")
    return 0


def _refine(options: Namespace) -> int:
    output = _output_file(options)
    format_for("refine", output)
    if deck := refining_deck(read(options.file)):
        _write_or_print(output, deck, "the deck of a finer sweep")
    else:
        _say(f"{options.file} has no break-even that a finer sweep would narrow; no deck is needed")
    return 0


def _compare(options: Namespace) -> int:
    base, new = _one_system([options.base]), _one_system([options.new])
    found = compare(base, new, options.threshold, options.across)
    text = to_json(found) if options.json else terminal.render(comparison(found), options.all)
    sys.stdout.write(text)
    return 0 if found.verdict == PASS else 1


def _advise(options: Namespace) -> int:
    if options.flops == options.bytes == 0:
        raise InputError("--flops and --bytes are both 0: there is no kernel to predict")
    kernel = Kernel(
        options.flops, options.bytes, options.upload, options.download, options.reuse, options.type
    )
    found = [advise(system, kernel) for system in _real_systems(options.files)]
    if not any(one.predictions or not one.fits_gpu for one in found):
        decks = " and ".join(dict.fromkeys(gap.deck for one in found for gap in one.missing))
        message = f"too little was measured: add the results of `oxbench run` for {decks}"
        left_out = [left_out_sentence(rows) for one in found for rows in one.left_out]
        raise InputError(f"{message}. {' '.join(left_out)}" if left_out else message)
    text = to_json({"systems": found}) if options.json else terminal.render([*map(advice, found)])
    sys.stdout.write(text)
    return 0


def _check(options: Namespace) -> int:
    _check_verdict_options(options)
    limits = read_limits(options.limits) if options.limits else []
    if options.dry_run:
        return 0
    systems = _real_systems(options.files)
    verdict = check(systems, limits, options.strict, options.no_skips)
    try:
        print(*map(terminal.printable, verdict_lines(verdict)), sep="\n", flush=True)
    finally:  # A closed pipe must not cost the report.
        if options.junit:
            _write(options.junit, to_junit(verdict), "the verdict")
    if not options.write_limits:
        return 0 if verdict.outcome == PASS else 1
    if verdict.outcome == FAIL or not verdict.finished:
        why = "failed" if verdict.outcome == FAIL else "is unfinished"
        return _fail(f"{options.write_limits} was not written, since this run {why}", 1)
    files = [file for system in systems for file in system.files]
    margin = _USUAL_MARGIN if options.margin is None else options.margin
    _write(options.write_limits, first_limits(files, margin), "the limits")
    # Parts that only lacked a limit now have one.
    return 1 if verdict.gaps or verdict.doubtful else 0


def _check_verdict_options(options: Namespace) -> None:
    if options.margin is not None and not (options.write_limits and options.margin < 1):
        raise InputError("--margin goes with --write-limits, and must be under 100%")
    if options.write_limits:
        _check_output(options.write_limits, "--write-limits")
        if options.write_limits.is_file():
            raise InputError(f"{options.write_limits}: exists; remove it, or give another name")
    if options.junit:
        _check_output(options.junit, "--junit")
        for limits in filter(None, (options.limits, options.write_limits)):
            if os.path.realpath(limits) == os.path.realpath(options.junit):
                raise InputError(f"{limits}: is the limits file; give --junit another name")


def _export(options: Namespace) -> int:
    output = _output_file(options)
    text = _exported(options.files, options.format or format_for("export", output), options.per)
    _write_or_print(output, text, "the results")
    return 0


def _exported(paths: list[Path], form: str, per: str | None) -> str:
    if form == "prometheus":
        return to_prometheus(_real_systems(paths), [per] if per else list(FIELDS))
    if per in ("rank", "link"):
        found = lines(_systems(paths), per)
        if form == "json":
            return to_json(list(found))
        return to_csv(FIELDS[per], (line.values() for line in found))
    frame = load(paths)
    if form == "json":
        return to_json(frame.to_dict("records"))
    return to_csv(frame.columns, frame.itertuples(index=False, name=None))


def _output_file(options: Namespace) -> Path | None:
    """None stands for standard output."""
    output: Path | None = None if options.output == Path("-") else options.output
    if output:
        _check_output(output)
    return output


def _check_output(path: Path, option: str = "-o") -> None:
    """`-o *.h5` is a slip that would destroy a result."""
    if path.suffix.lower() == ".h5" or is_hdf5(path):
        raise InputError(f"{path}: will not write over an HDF5 file; give {option} another name")
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give {option} the name of a file")


def _write_or_print(path: Path | None, text: str, what: str) -> None:
    if path:
        _write(path, text, what)
    else:
        sys.stdout.write(text)


def _write(path: Path, text: str, what: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, text.encode("utf-8", "replace"))
    print(f"Wrote {what} to {terminal.printable(str(path))}", file=sys.stderr)


_COMMANDS = {
    "summary": _summary,
    "report": _report,
    "machines": _machines,
    "refine": _refine,
    "compare": _compare,
    "advise": _advise,
    "check": _check,
    "export": _export,
}
