"""The format that an output's name asks for."""

from __future__ import annotations

from pathlib import Path

from oxbench.errors import InputError

# For each command, by the name's ending. The first is its usual format.
_FORMATS = {
    "export": {".csv": "csv", ".json": "json", ".prom": "prometheus"},
    "machines": {".md": "markdown", ".markdown": "markdown", ".csv": "csv", ".tex": "latex"},
    "refine": {".toml": "toml"},
    "report": {".html": "html", ".htm": "html"},
}
_NAME_NO_FORMAT = ("", ".txt", ".dat", ".out", ".log", ".tmp")


def format_for(command: str, output: Path | None) -> str:
    """Raises InputError if the name promises a format that the command cannot write."""
    formats = _FORMATS[command]
    ending = output.suffix.lower() if output else ""
    if ending in _NAME_NO_FORMAT or ending[1:].isdigit():
        return next(iter(formats.values()))
    if ending not in formats:
        remedy = ", or give --format" if len(set(formats.values())) > 1 else ""
        raise InputError(
            f"{output}: {command} cannot write {ending} files; "
            f"end the name with {' or '.join(formats)}{remedy}"
        )
    return formats[ending]
