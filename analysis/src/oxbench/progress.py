"""Shows how far long work has come, on a terminal only, so that logs and pipes stay clean."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TypeVar

import rich.console
import rich.progress

Item = TypeVar("Item")


def track(items: Iterable[Item], doing: str, total: int | None = None) -> Iterable[Item]:
    if not sys.stderr.isatty():
        return items
    console = rich.console.Console(stderr=True)
    return rich.progress.track(items, doing, total, console=console, transient=True)
