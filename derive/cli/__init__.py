"""The `derive` command. Each module under `commands` defines one subcommand, named `command`."""

import importlib
import pkgutil
from typing import Any

import click

from derive.cli import commands
from numeric.errors import ConvergenceError, InputError


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, ConvergenceError) as error:
            raise BadInput(str(error)) from None


@click.group("derive", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="attenuation")
def main() -> None:
    """Derive, prove, compute and test the marginal effects of mixed models.

    Exit status: 0 done or holds, 1 a claim or check fails, 2 bad input.
    """
