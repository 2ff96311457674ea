"""Finds results files, and reads them as docs/file-format.md describes them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Union

import h5py
import numpy as np

from oxbench.errors import InputError
from oxbench.rows import RankTime, Row

FORMAT = "oxbench-results"
NEWEST_VERSION = 1
_SIGNATURE = b"\x89HDF\r\n\x1a\n"

PathLike = Union[str, "os.PathLike[str]"]
Columns = dict[str, list[Any]]
Provenance = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class ResultsFile:
    path: Path
    columns: Columns
    rows: list[Row]
    provenance: Provenance
    deck: str


def read_all(paths: Iterable[PathLike]) -> list[ResultsFile]:
    """Reads the files, and the .h5 files under the folders. One named twice is read once."""
    found = {os.path.realpath(file): file for path in paths for file in _expand(Path(path))}
    return [read(path) for path in found.values()]


def read(path: Path) -> ResultsFile:
    try:
        stream = path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    # Given an open stream, HDF5 takes no file lock, which many cluster file systems refuse.
    with stream:
        if not stream.peek(8).startswith(_SIGNATURE):
            raise InputError(f"{path}: not an oxbench results file (it is not HDF5)")
        try:
            with h5py.File(stream, "r") as file:
                _check_format(path, file)
                return _contents(path, file)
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
    return files


def _check_format(path: Path, file: h5py.File) -> None:
    attributes = _attributes(file)
    if attributes.get("format") != FORMAT:
        raise InputError(f"{path}: not an oxbench results file (HDF5 of another kind)")
    version = int(attributes["format_version"])
    if version > NEWEST_VERSION:
        raise InputError(
            f"{path}: format version {version} is newer than this reader, which knows up to "
            f"{NEWEST_VERSION}; install the oxbench package of the release that wrote it"
        )


def _contents(path: Path, file: h5py.File) -> ResultsFile:
    columns = _columns(file["results"])
    rows = _records(Row, columns)
    # Only replicated rows need each rank's time, and the table can be long.
    if "replicated" in columns["scaling"] and "rank_times" in file:
        rows = _with_rank_times(rows, _columns(file["rank_times"]))
    provenance = {
        name: _attributes(file[f"provenance/{name}"]) if f"provenance/{name}" in file else {}
        for name in ("build", "machine", "run", "environment")
    }
    deck = "".join(np.ravel(_values(file["deck"]))) if "deck" in file else ""
    return ResultsFile(path, columns, rows, provenance, deck)


def _with_rank_times(rows: list[Row], columns: Columns) -> list[Row]:
    times: dict[int, list[RankTime]] = {}
    for index, time in zip(columns["row"], _records(RankTime, columns)):
        times.setdefault(index, []).append(time)
    return [
        row._replace(rank_times=tuple(times.get(index, ()))) if row.scaling == "replicated" else row
        for index, row in enumerate(rows)
    ]


def _records(record: Any, columns: Columns) -> list[Any]:
    """One `record`, a NamedTuple, per line of the columns."""
    length = max(map(len, columns.values()), default=0)
    filled = {name: [value] * length for name, value in record._field_defaults.items()} | columns
    for name in record._fields:
        if name not in filled or len(filled[name]) != length:
            raise ValueError(f"the column '{name}' is missing or short")
    return [record(*line) for line in zip(*(filled[name] for name in record._fields))]


def _columns(group: h5py.Group) -> Columns:
    return {name: _values(dataset).tolist() for name, dataset in group.items()}


def _values(dataset: h5py.Dataset) -> Any:
    if dataset is None:
        raise ValueError("a dataset cannot be opened")
    is_text = h5py.check_string_dtype(dataset.dtype)
    return dataset.asstr("utf-8", "replace")[()] if is_text else dataset[()]


def _attributes(group: h5py.Group) -> dict[str, Any]:
    return {name: _plain(value) for name, value in group.attrs.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
    if isinstance(value, str):
        value = value.encode("utf-8", "surrogateescape")
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    return int(value) if isinstance(value, float) and value.is_integer() else value
