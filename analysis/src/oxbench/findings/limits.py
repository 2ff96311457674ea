"""The limits that a GPU's data sheet sets. NaN where none is known."""

from __future__ import annotations

import math
import re

from oxbench.rows import Row
from oxbench.systems import System


def may_use_matrix_units(row: Row) -> bool:
    """Whether tensor cores or AMX may have run the row, which the ordinary peak does not bound."""
    engine = re.search("tensor|mma|amx|cublas|cusolver", row.implementation, re.IGNORECASE)
    return row.is_matrix and row.type in ("f64", "f16", "bf16") and engine is not None


def share_of_nominal(system: System, row: Row) -> float:
    """Of the memory's rate for a vector kernel, else of the multiply-add rate at its clock."""
    if not row.on_gpu or row.data != "resident" or row.has("shared-gpu"):
        return math.nan
    if row.is_vector:
        limit = math.nan if row.has("in-cache") else system.number("gpu_nominal_gbytes_per_s")
    elif may_use_matrix_units(row):
        limit = math.nan
    else:
        clock_mhz = (
            row.gpu_clock_mhz if row.gpu_clock_mhz > 0 else system.number("gpu_max_clock_mhz")
        )
        lanes = system.number(f"gpu_{row.type}_lanes") * system.number("gpu_multiprocessors")
        limit = 2 * lanes * clock_mhz / 1e3
    return row.rate.value / (limit * row.ranks)
