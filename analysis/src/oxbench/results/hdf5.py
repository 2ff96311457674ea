"""Reads HDF5 columns and attributes, and checks each before it takes any memory.

This is h5py's low-level interface, since the usual one takes three times as long on a small file.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import h5py
import numpy as np
from h5py import h5a, h5d, h5g, h5s, h5t

_KINDS = {h5t.STRING: str, h5t.INTEGER: int, h5t.FLOAT: float}
_WORDS = {str: "text", int: "integers", float: "floating-point numbers"}
_DTYPES = {str: h5py.string_dtype(), int: np.dtype("i8"), float: np.dtype("f8")}
_MEMORY_TYPES = {kind: h5t.py_create(dtype) for kind, dtype in _DTYPES.items()}
# Deflate, which h5repack may have applied, shrinks nothing by more than this.
_MOST_COMPRESSION = 1032
_LONG = 1000


class Column(NamedTuple):
    dataset: h5d.DatasetID
    stored_type: h5t.TypeID
    kind: type
    shape: tuple[int, ...]

    def read(self) -> list[Any]:
        return _read(self.dataset, self.stored_type, self.kind, self.shape)


def open_table(
    file: h5g.GroupID, table: str, kinds: Mapping[str, type], file_bytes: int
) -> dict[str, Column]:
    """Raises ValueError unless the columns are lists of one length, of the `kinds` given."""
    group = h5g.open(file, table.encode())
    columns: dict[str, Column] = {}
    names: list[bytes] = []
    group.links.iterate(names.append)
    for name in map(_text, names):
        column = columns[name] = open_column(group, name, f"/{table}/{name}", file_bytes)
        if column.kind is not kinds.get(name, column.kind):
            raise ValueError(
                f"/{table}/{name} holds {_WORDS[column.kind]}, not {_WORDS[kinds[name]]}"
            )
        if len(column.shape) != 1:
            raise ValueError(f"/{table}/{name} has {len(column.shape)} dimensions, not 1")
        first_name, first = next(iter(columns.items()))
        if column.shape != first.shape:
            raise ValueError(
                f"/{table}/{name} has {column.shape[0]} values, "
                f"and /{table}/{first_name} has {first.shape[0]}"
            )
    return columns


def open_column(group: h5g.GroupID, name: str, path: str, file_bytes: int) -> Column:
    try:
        dataset = h5d.open(group, name.encode())
    except (KeyError, ValueError) as error:
        raise ValueError(f"{path} is not a dataset that can be opened") from error
    stored_type, shape = dataset.get_type(), dataset.get_space().get_simple_extent_dims()
    kind = _KINDS.get(stored_type.get_class())
    if kind is None or shape is None:
        raise ValueError(f"{path} holds neither numbers nor text")
    count = math.prod(shape)
    declared_bytes = count * stored_type.get_size()
    if declared_bytes > file_bytes:
        stored_bytes = min(dataset.get_storage_size(), file_bytes)
        if count > file_bytes or declared_bytes > _MOST_COMPRESSION * stored_bytes:
            raise ValueError(f"{path} declares {count} values, which the file does not hold")
    return Column(dataset, stored_type, kind, shape)


def read_attributes(group: h5g.GroupID) -> dict[str, Any]:
    """Those that are one number or one text. A whole number is an int."""
    names: list[bytes] = []
    h5a.iterate(group, names.append)
    found = {}
    for name in names:
        attribute = h5a.open(group, name)
        stored_type, shape = attribute.get_type(), attribute.get_space().get_simple_extent_dims()
        kind = _KINDS.get(stored_type.get_class())
        if kind and shape in ((), (1,)):
            (value,) = _read(attribute, stored_type, kind, shape)
            found[_text(name)] = int(value) if kind is float and value.is_integer() else value
    return found


def _read(source: Any, stored_type: h5t.TypeID, kind: type, shape: tuple[int, ...]) -> list[Any]:
    if kind is str and not stored_type.is_variable_str():
        values, memory_type = np.empty(shape, stored_type.dtype), stored_type
    else:
        values, memory_type = np.empty(shape, _DTYPES[kind]), _MEMORY_TYPES[kind]
    if isinstance(source, h5a.AttrID):
        source.read(values, memory_type)
    else:
        source.read(h5s.ALL, h5s.ALL, values, memory_type)
    # To save memory, equal values share one object: long columns repeat a few names, or NaN.
    if kind is float and values.size > _LONG and np.isnan(values).all():
        return [math.nan] * values.size
    listed: list[Any] = values.ravel().tolist()
    if kind is not str:
        return listed
    texts = {value: _text(value) for value in set(listed)}
    return [texts[value] for value in listed]


def _text(value: bytes) -> str:
    return value.decode("utf-8", "replace")
