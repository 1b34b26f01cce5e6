"""The one rule for writing a file: whole or not at all, and never over another unasked."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from numeric.errors import InputError


def require_writable(path: Path, *, force: bool = False, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that `whole_file` would refuse or that is one of `inputs`."""
    with _reported(path):
        if _is_stream(path):
            return
        if path.exists():
            if not path.is_file():
                raise InputError(f"Cannot write {path}: it is not a file.")
            if any(source.exists() and path.samefile(source) for source in inputs):
                raise InputError(f"Writing {path} would overwrite an input. Name another file.")
            if not force:
                raise InputError(f"{path} exists. To replace it, pass --force (in Python, force=True).")
        tempfile.TemporaryDirectory(dir=path.resolve().parent).cleanup()


@contextmanager
def whole_file(path: Path, *, force: bool = False) -> Iterator[Path]:
    """Yield a scratch path, whose contents go to `path` once they are fully written.

    A file that exists is replaced only with `force`, and keeps its mode. A symbolic link is followed.
    A device or pipe is written to, never replaced.
    """
    require_writable(path, force=force)
    with _reported(path):
        stream, target = _is_stream(path), path.resolve()
        with tempfile.TemporaryDirectory(dir=None if stream else target.parent) as folder:
            scratch = Path(folder) / path.name
            yield scratch
            if stream:
                _send(scratch, path)
                return
            require_writable(path, force=force)  # it may have appeared meanwhile
            if target.exists():
                _copy_permissions(target, scratch)
            scratch.replace(target)


def _copy_permissions(old: Path, new: Path) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):  # only its members may give a file to a group
            os.chown(new, -1, old.stat().st_gid)
    shutil.copymode(old, new)


def _is_stream(path: Path) -> bool:
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    return stat.S_ISCHR(mode) or stat.S_ISFIFO(mode) or _descriptor(path) is not None


def _descriptor(path: Path) -> int | None:
    """Return 1 for /dev/stdout, and so on. The shell may have pointed it at an ordinary file."""
    while path.parent.resolve() != Path("/dev/fd").resolve():
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name) if path.name.isdecimal() else None


def _send(scratch: Path, path: Path) -> None:
    descriptor = _descriptor(path)
    with scratch.open("rb") as source, open(path if descriptor is None else os.dup(descriptor), "wb") as sink:
        shutil.copyfileobj(source, sink)


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the reader has all that it wants
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
