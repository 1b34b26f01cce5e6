"""The `derive` command. Each module under `commands` defines one subcommand, named `command`."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from derive.cli import commands
from numeric.errors import ConvergenceError, InputError

# What a shell reports for a program that SIGPIPE ended. Status 1 would say that a claim fails.
CLOSED_PIPE = 141
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name}").command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(command, rest)
        return name, command, rest

    def make_context(self, *arguments: Any, **settings: Any) -> click.Context:
        sys.stdout = sys.stdout or io.StringIO()  # None, if the shell closed it
        # Redirected output would otherwise take the system's code page, which may have no Greek.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        with _reported():  # --help and --version print here
            return super().make_context(*arguments, **settings)

    def invoke(self, ctx: click.Context) -> Any:
        with _reported():
            return super().invoke(ctx)


def _refuse_repeats(command: click.Command, arguments: list[str]) -> None:
    """Click would keep the last value of a repeated option, and say nothing."""
    context = click.Context(command, resilient_parsing=True, ignore_unknown_options=True)
    _, rest, seen = command.make_parser(context).parse_args(list(arguments))
    # Help is left out: a formula such as -phi(eta)*h is read here as a run of -p, -h, ....
    options = (option for option in seen if isinstance(option, click.Option) and not option.is_eager)
    for option, times in Counter(options).items():
        if times > 1 and not (option.multiple or option.count):
            raise InputError(f"{option.opts[0]} is given {times} times. Give it once.")
    if isinstance(command, click.Group) and rest and (inner := command.get_command(context, rest[0])):
        _refuse_repeats(inner, rest[1:])


@contextmanager
def _reported() -> Iterator[None]:
    """Turn bad input, and output that cannot be written, into one message and an exit status."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except (InputError, ConvergenceError) as error:
        raise BadInput(str(error)) from None
    except BrokenPipeError:
        _drop_unwritten()
        raise click.exceptions.Exit(CLOSED_PIPE) from None
    except OSError as error:
        with suppress(OSError):
            subject = error.filename or "Cannot write the output"
            BadInput(f"{subject}: {error.strerror or error}.").show()
        _drop_unwritten()
        raise click.exceptions.Exit(BadInput.exit_code) from None


def _drop_unwritten() -> None:
    """Close a stream that cannot be flushed, or Python would try again on exit, and complain."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                stream.close()


@click.group("derive", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="attenuation")
def main() -> None:
    """Derive, prove, compute and test the marginal effects of mixed models.

    Exit status: 0 done or holds, 1 a claim or check fails, 2 bad input.
    """
    # The libraries load a million objects that last to the end. Looking among them for garbage, as they
    # load and again on exit, would take a quarter of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
