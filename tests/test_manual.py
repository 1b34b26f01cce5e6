"""Runs the examples of the README and the manual, page by page, in an empty folder.

A `pycon` block is a doctest. A `console` block holds `$ derive ...` lines, each followed by its
stdout, where `...` matches anything and `$ echo $?` shows the exit status. A block whose fence
carries `title="NAME"` is first written to the file NAME.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [page for page in MANUAL if re.search("^```(pycon|console)$", page.read_text("utf-8"), re.MULTILINE)]
# Slow pages, whose commands other pages and tests run too.
LONG = ["approximations.md", "testing.md", "tutorial.md", "verify.md"]


def run_console(block, cli):
    status = None
    for entry in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, _, expected = entry.partition("\n")
        if line == "echo $?":
            assert status == int(expected)
            status = None
            continue
        assert not status, "a command that fails must be followed by `echo $?`"
        program, *arguments = shlex.split(line)
        assert program == "derive"
        result = cli(*arguments)
        status, shown = result.exit_code, result.stderr if result.exit_code == 2 else result.stdout
        assert doctest.OutputChecker().check_output(expected, shown, FLAGS), f"$ {line}\n{shown}"
    assert not status, "a command that fails must be followed by `echo $?`"


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.exhaustive] * (page.name in LONG))
        for page in PAGES
    ],
)
def test_examples(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, title, body in BLOCK.findall(page.read_text("utf-8")):
        if title:
            Path(title).write_text(body, "utf-8")
        elif language == "console":
            run_console(body, cli)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(body, names, page.name, str(page), 0)
            report = []
            outcome = doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
            assert not outcome.failed, "".join(report)
            names = test.globs


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall("^#+ (.+)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_link_leads_somewhere_and_the_readme_to_every_page():
    for page in MANUAL:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose(page)):
            target = page.parent / name if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, name, anchor)
    assert all(f"(docs/{page.name})" in prose(MANUAL[0]) for page in MANUAL[1:])
