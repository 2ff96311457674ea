"""The rows as a pandas DataFrame, for notebooks and for export."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from oxbench.errors import InputError
from oxbench.results.reading import PathLike, read_all
from oxbench.results.systems import split_into_systems

if TYPE_CHECKING:
    import pandas as pd


def load(paths: PathLike | Iterable[PathLike]) -> pd.DataFrame:
    """Every row of the given files and folders, failed and skipped ones too.

    Beside the fields of the file there are `system`, which tells builds and machines apart, and
    `label`, `host` and `file`. Raises InputError for a missing, damaged or foreign file.
    """
    import pandas as pd  # Slow to import, and the summary does without it.

    files = read_all([paths] if isinstance(paths, (str, os.PathLike)) else paths)
    if not files:
        raise InputError("no file was given")
    frames = [
        pd.DataFrame(file.columns).assign(
            system=system.name, label=file.label, host=file.host, file=str(file.path)
        )
        for system in split_into_systems(files)
        for file in system.files
    ]
    # An empty frame would turn the integer columns into floats.
    rows = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
    # Where older files lack these fields, their rows are a first pass at an unknown time.
    rows = rows.fillna({"repeat": 0, "started": "", "options": "", "options_key": ""})
    return rows.astype({"repeat": "int64"}) if "repeat" in rows else rows
