"""Reads oxbench results files and draws conclusions from them."""

from oxbench.errors import InputError
from oxbench.results.frame import load

__version__ = "1.1.0"
__all__ = ["InputError", "load"]
