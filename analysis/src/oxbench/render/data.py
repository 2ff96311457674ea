"""Rows as CSV, and anything as JSON."""

import csv
import dataclasses
import io
import json
import math
import re
from collections.abc import Iterable
from typing import Any

# What could steer a terminal. Tabs and newlines are ordinary text in CSV.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def to_csv(header: Iterable[str], lines: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, line) for line in lines)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return _plain(value)
    text = _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", value)
    # A spreadsheet would run such text as a formula.
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def to_json(value: Any) -> str:
    """NaN and infinity become null. A dataclass field with repr=False is left out, and one with a
    "key" in its metadata gets that name."""
    return json.dumps(_plain(value), indent=1, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if dataclasses.is_dataclass(value):
        shown = (field for field in dataclasses.fields(value) if field.repr)
        return {f.metadata.get("key", f.name): _plain(getattr(value, f.name)) for f in shown}
    return value
