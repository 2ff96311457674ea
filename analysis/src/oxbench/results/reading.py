"""Finds results files, and reads them as docs/file-format.md describes them."""

import math
import os
import signal
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import compress, repeat
from pathlib import Path
from typing import Any, BinaryIO, Callable, TypeVar, Union, get_type_hints

import h5py
from h5py import h5f, h5g

from oxbench.errors import InputError
from oxbench.grouping import group_pairs
from oxbench.progress import track
from oxbench.results.hdf5 import Column, open_column, open_table, read_attributes
from oxbench.results.per_rank import TELEMETRY
from oxbench.results.rows import GpuInventory, HostInventory, LinkTime, RankTime, Row, with_options

FORMAT = "oxbench-results"
NEWEST_VERSION = 1
PROFILE_ENDING = ".profile.h5"
_SIGNATURE = b"\x89HDF\r\n\x1a\n"
# Up to this size a file is read in one piece, which is much faster than many small reads.
_SMALL_FILE_BYTES = 2**22
_FILES_PER_TASK = 50
_COUNTS = ("m", "n", "k", "threads", "ranks", "nodes")
# For older files, which lack these fields: the field that tells, the default, and the exceptions.
_IMPLIED = {
    "device": ("backend", "host", {"cuda": "gpu"}),
    "kind": (
        "kernel",
        "vector",
        dict.fromkeys(("gemm", "invert"), "matrix")
        | dict.fromkeys(("peak", "intensity", "ilp", "concurrency", "branch", "latency"), "probe"),
    ),
}
_FIELD_TYPES = {
    record: {
        name: kind for name, kind in get_type_hints(record).items() if kind in (str, int, float)
    }
    for record in (Row, RankTime, LinkTime, HostInventory, GpuInventory)
}
_OTHER_NUMBERS = ("gflops", "gbytes_per_s", "error", "checksum", *TELEMETRY)
COLUMN_TYPES: dict[str, type] = _FIELD_TYPES[Row] | dict.fromkeys(_OTHER_NUMBERS, float)
_TABLES: dict[str, dict[str, type]] = {
    "results": COLUMN_TYPES,
    "rank_times": _FIELD_TYPES[RankTime] | {"row": int},
    "link_times": _FIELD_TYPES[LinkTime] | {"row": int},
    "hosts": _FIELD_TYPES[HostInventory],
    "gpus": _FIELD_TYPES[GpuInventory],
    "plan": {"case": str, "done": int},
    "samples": {"row": int, "time_s": float},
    "ranks": dict.fromkeys(("host", "cores", "cpu", "gpu", "gpu_uuid"), str)
    | dict.fromkeys(("rank", "threads"), int),
}

PathLike = Union[str, "os.PathLike[str]"]
Columns = dict[str, list[Any]]
Provenance = dict[str, dict[str, Any]]
_Contents = TypeVar("_Contents")


@dataclass(frozen=True)
class ResultsFile:
    path: Path
    columns: Columns
    rows: list[Row]
    provenance: Provenance
    deck: str
    hosts: Sequence[HostInventory] = ()
    gpus: Sequence[GpuInventory] = ()
    planned: int = 0
    done: int = 0
    """How many cases the plan has, and how many of them ran. Older files hold no plan."""

    def only(self, wanted: Callable[[Row], bool]) -> "ResultsFile":
        kept = list(map(wanted, self.rows))
        columns = {name: list(compress(values, kept)) for name, values in self.columns.items()}
        return replace(self, columns=columns, rows=list(compress(self.rows, kept)))

    @property
    def label(self) -> str:
        return str(self.provenance["run"].get("label", ""))

    @property
    def host(self) -> str:
        return str(self.provenance["machine"].get("host", ""))

    @property
    def simulated(self) -> bool:
        """A run is simulated whole, or not at all."""
        return bool(self.rows) and self.rows[0].has("simulated")

    def number(self, index: int, column: str) -> float:
        """For the columns that `Row` lacks. NaN if the file lacks it too."""
        return float(self.columns[column][index]) if column in self.columns else math.nan


def read_all(paths: Iterable[PathLike], processes: int = 1) -> list[ResultsFile]:
    """Reads the files, and the .h5 files under the folders. One named twice is read once."""
    found = {os.path.realpath(file): file for path in paths for file in _expand(Path(path))}
    if processes == 1 or len(found) <= 2 * _FILES_PER_TASK:
        return [read(path) for path in track(found.values(), "Reading")]
    # Ctrl-C is left to this process.
    ignoring = (signal.SIGINT, signal.SIG_IGN)
    with ProcessPoolExecutor(processes, initializer=signal.signal, initargs=ignoring) as pool:
        files = pool.map(read, found.values(), chunksize=_FILES_PER_TASK)
        return list(track(files, "Reading", len(found)))


def read(path: Path) -> ResultsFile:
    return read_hdf5(path, FORMAT, _contents)


def read_hdf5(
    path: Path, form: str, contents: Callable[[Path, h5g.GroupID, int], _Contents]
) -> _Contents:
    """Checks the format, and calls `contents` with the path, the root and the file's size."""
    try:
        stream = path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    # Given an open stream, HDF5 takes no file lock, which many cluster file systems refuse.
    with stream:
        if not stream.peek(8).startswith(_SIGNATURE):
            raise InputError(f"{path}: not an oxbench results file (it is not HDF5)")
        try:
            file_bytes = os.fstat(stream.fileno()).st_size
            with _open(stream, file_bytes) as file:
                root = h5g.open(file.id, b"/")
                _check_format(path, root, form)
                return contents(path, root, file_bytes)
        except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError) as error:
            reason = " ".join(str(error).split())
            raise InputError(f"{path}: truncated or damaged ({reason})") from error


def is_hdf5(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(_SIGNATURE)) == _SIGNATURE


def _expand(path: Path) -> list[Path]:
    if not os.path.isdir(path):
        return [path]
    files = sorted(file for file in path.rglob("*.h5") if not file.name.startswith("."))
    if not files:
        raise InputError(f"{path}: no .h5 file in this folder")
    return [file for file in files if not file.name.endswith(PROFILE_ENDING)] or files


def _open(stream: BinaryIO, file_bytes: int) -> h5py.File:
    small = file_bytes <= _SMALL_FILE_BYTES
    return h5py.File(h5f.open_file_image(stream.read()) if small else stream, "r")


def _check_format(path: Path, root: h5g.GroupID, form: str) -> None:
    attributes = read_attributes(root)
    if attributes.get("format") != form:
        if attributes.get("format") == "oxbench-profile":
            raise InputError(
                f"{path}: is a profile. summary and report read those, by the name of their "
                f"folder or of a file that ends in {PROFILE_ENDING}"
            )
        raise InputError(f"{path}: not an oxbench results file (HDF5 of another kind)")
    version = int(attributes["format_version"])
    if version > NEWEST_VERSION:
        raise InputError(
            f"{path}: format version {version} is newer than this reader, which knows up to "
            f"{NEWEST_VERSION}; install the oxbench package of the release that wrote it"
        )


def _contents(path: Path, root: h5g.GroupID, file_bytes: int) -> ResultsFile:
    tables = {
        name: open_table(root, name, kinds, file_bytes)
        for name, kinds in _TABLES.items()
        if name == "results" or name.encode() in root
    }
    provenance = {name: _facts(root, name) for name in ("build", "machine", "run", "environment")}
    columns = _read_table(tables["results"])
    for field, (source, default, exceptions) in _IMPLIED.items():
        names = columns.get(source, ())
        stored = zip(names, columns.get(field, repeat("")))
        columns[field] = [value or exceptions.get(name, default) for name, value in stored]
    length = len(columns.get("kernel", ()))
    started = [str(provenance["run"].get("started", ""))] * length
    derived = {"file": [str(path)] * length}
    if "options_key" in columns:
        derived["kernel"] = list(map(with_options, columns["kernel"], columns["options_key"]))
    rows = _records(Row, {"started": started} | columns | derived)
    _check_counts(rows)
    for name, record in (("rank_times", RankTime), ("link_times", LinkTime)):
        if name in tables:
            table = _read_table(tables[name])
            for index, lines in group_pairs(zip(table["row"], _records(record, table))).items():
                if not 0 <= index < length:
                    raise ValueError(f"/{name}/row names a row that /results lacks")
                rows[index] = rows[index]._replace(**{name: tuple(lines)})
    deck = open_column(root, "deck", "/deck", file_bytes) if b"deck" in root else None
    if deck and deck.kind is not str:
        raise ValueError("/deck is not text")
    hosts, gpus = (
        _records(record, _read_table(tables[name])) if name in tables else []
        for name, record in (("hosts", HostInventory), ("gpus", GpuInventory))
    )
    done = tables["plan"]["done"].read() if "plan" in tables else []
    text = "".join(deck.read()) if deck else ""
    return ResultsFile(
        path, columns, rows, provenance, text, hosts, gpus, len(done), sum(map(bool, done))
    )


def _facts(root: h5g.GroupID, group: str) -> dict[str, Any]:
    name = f"provenance/{group}".encode()
    return read_attributes(h5g.open(root, name)) if name in root else {}


def _read_table(table: dict[str, Column]) -> Columns:
    return {name: column.read() for name, column in table.items()}


def _check_counts(rows: list[Row]) -> None:
    for name in _COUNTS:
        if any(getattr(row, name) < 1 for row in rows if row.status == "ok"):
            raise ValueError(f"/results/{name} is below 1 in a row that is ok")


def _records(record: Any, columns: Columns) -> list[Any]:
    """One `record`, a NamedTuple, per line of the columns."""
    filled = {name: repeat(value) for name, value in record._field_defaults.items()} | {
        name: columns[name] for name in _FIELD_TYPES[record] if name in columns
    }
    for name in record._fields:
        if name not in filled:
            raise ValueError(f"the column '{name}' is missing")
    return list(map(record._make, zip(*(filled[name] for name in record._fields))))
