"""Writes a file whole or not at all."""

import errno
import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path


def write_file(path: Path, content: bytes) -> None:
    """An existing file survives a failure, and keeps its mode and the links that lead to it."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # A pipe or a device.
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _replace(target: Path, content: bytes) -> None:
    try:
        old = target.stat()
    except FileNotFoundError:
        old = None
    if old and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(f".oxbench-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as stream:
            if old:
                with suppress(PermissionError):
                    os.chown(draft, -1, old.st_gid)
                shutil.copymode(target, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())  # A network file system may report a full disk only now.
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
