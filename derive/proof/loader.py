"""Runs proof files, which are Python programs, and gathers their theorems."""

import contextlib
import importlib
import pkgutil
import sys
import traceback
from collections import Counter
from dataclasses import dataclass
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, SourceFileLoader
from os import PathLike
from pathlib import Path
from types import ModuleType

from derive.proof.theorem import MADE, Theorem
from derive.proof.written import stand_ins
from derive.proof.written.rewriting import HELPER, compile_as_written
from numeric.errors import InputError


@dataclass(frozen=True)
class Topic:
    """One proof file: its path, its docstring and the theorems that it makes, in order."""

    path: Path
    about: str
    theorems: tuple[Theorem, ...]


def load(path: str | PathLike[str] | None = None) -> list[Topic]:
    """Run a proof file, or every one under a folder. By default, load the project's own.

    >>> "variance_identity" in [theorem.name for topic in load() for theorem in topic.theorems]
    True
    """
    modules = _own_modules() if path is None else map(_run, _files(Path(path)))
    topics = [
        Topic(Path(str(module.__file__)), module.__doc__ or "", tuple(made))
        for module in modules
        if (made := getattr(module, MADE, None))
    ]
    if not topics:
        raise InputError(f"{path} defines no theorems. A proof file is a Python program that calls Theorem.")
    for topic in topics:
        for (name, _), count in Counter((each.name, each.case) for each in topic.theorems).items():
            if count > 1:
                raise InputError(f"{topic.path} has {count} theorems named {name!r}. Give each its own name.")
    return topics


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    files = [path] if path.is_file() else sorted(path.rglob("*.py"))
    return [file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts)]


def _own_modules() -> list[ModuleType]:
    """Import them, so that a theorem that others use is checked once."""
    package = importlib.import_module("derive.proofs")
    names = [*package.READING_ORDER, *(each.name for each in pkgutil.iter_modules(package.__path__))]
    return [importlib.import_module(f"{package.__name__}.{name}") for name in dict.fromkeys(names)]


class _RewritingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module).update({HELPER: stand_ins, MADE: []})
        exec(compile_as_written(Path(self.path).read_bytes(), self.path), vars(module))


def import_as_written(folder: str) -> None:
    """Have each module that is yet to be imported from a folder read as a proof file is."""
    sys.path_importer_cache[folder] = FileFinder(folder, (_RewritingLoader, SOURCE_SUFFIXES))


def _run(file: Path) -> ModuleType:
    module = ModuleType(f"proof file {file}")
    module.__file__ = str(file)
    folder, imported = str(file.resolve().parent), set(sys.modules)
    sys.path.append(folder)
    # The file's neighbours are read as written too.
    import_as_written(folder)
    sys.modules[module.__name__] = module
    try:
        with contextlib.redirect_stdout(sys.stderr):
            _RewritingLoader(module.__name__, str(file)).exec_module(module)
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
        ]
        place = f"{file}, line {lines[-1]}" if lines else file
        raise InputError(f"Cannot run {place}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(folder)
        sys.path_importer_cache.pop(folder, None)
        # Forget the file's neighbours: another folder may have its own of the same names.
        for name in set(sys.modules) - imported:
            if name == module.__name__ or Path(folder, *name.split(".")).with_suffix(".py").exists():
                del sys.modules[name]
    return module
