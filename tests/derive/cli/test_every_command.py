"""Rules that hold for every command."""

import os
import subprocess
import sys

import click
import pytest

from derive.cli import main
from derive.cli.options import OUTPUT_FILE


def commands(group=main, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


def run(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **environment):
    program = [sys.executable, "-c", "from derive.cli import main; main()", *arguments]
    return subprocess.run(program, stdout=stdout, stderr=stderr, env=os.environ | environment)


def test_a_repeated_option_is_refused(cli):
    for path, command in commands():
        for option in command.params:
            if isinstance(option, click.Option) and not option.multiple:
                once = [option.opts[0], *["1"] * (0 if option.is_flag else option.nargs)]
                result = cli(*path, *once, *once)
                assert result.exit_code == 2 and f"{once[0]} is given 2 times" in result.stderr, (path, once)


def test_what_only_looks_repeated_is_accepted(cli):
    assert cli("check", "g", "-h*v + h*v + eta", "--where", "h=2", "--where", "k=3").exit_code == 0


def test_an_existing_output_is_refused_before_any_input_is_read(cli, tmp_path):
    (out := tmp_path / "out.svg").write_text("old")
    writers = []
    for path, command in commands():
        arguments = []
        for parameter in command.params:
            is_output = parameter.type is OUTPUT_FILE
            assert is_output or parameter.name != "out", path
            if is_output or parameter.required:
                arguments += [parameter.opts[0]] * isinstance(parameter, click.Option)
                arguments += [out if is_output else "1"] * abs(parameter.nargs)
        if out in arguments:
            writers.append(path[0])
            result = cli(*path, *arguments)
            assert result.exit_code == 2 and "pass --force" in result.stderr, path
    assert {"average", "plot", "prove", "vectors"} <= set(writers) and out.read_text() == "old"


def test_force_replaces_an_output_but_never_an_input(cli, tmp_path):
    (model := tmp_path / "m.json").write_text('{"names": ["(Intercept)"], "beta": [1], "random_cov": 2}')
    (out := tmp_path / "out.csv").write_text("old")
    assert "an input" in cli("average", model, "--out", model, "--force").stderr
    assert cli("average", model, "--out", out, "--force").exit_code == 0
    assert "mean" in out.read_text()


@pytest.mark.parametrize("encoding", ["cp1252", pytest.param("ascii", marks=pytest.mark.exhaustive)])
def test_output_is_utf8_whatever_the_code_page(tmp_path, encoding):
    (model := tmp_path / "m.json").write_text('{"names": ["η"], "beta": [1], "random_cov": 2}', "utf-8")
    result = run("average", model, "--at", "η=0", "--slope", "η", PYTHONIOENCODING=encoding)
    assert result.returncode == 0 and "η" in result.stdout.decode()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_gives_one_message():
    with open("/dev/full", "w") as full:
        for arguments in (["--version"], ["vectors", "write", "--eta", "0", "0", "--sd", "1", "1"]):
            result = run(*arguments, stdout=full)
            assert result.returncode == 2
            assert result.stderr == b"Error: Cannot write the output: No space left on device.\n"
        assert run("--version", stdout=full, stderr=full).returncode == 2


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    result = run("vectors", "--help", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_no_stdout_is_no_error(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert main(["vectors", "write", "--eta", "0", "0", "--sd", "1", "1"], standalone_mode=False) is None
