import os
import stat

import pytest

from numeric import InputError
from numeric.writing import require_writable, whole_file


def write(path, text="new", **options):
    with whole_file(path, **options) as scratch:
        scratch.write_text(text)


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.csv"
    path.write_text("old")
    return path


def test_a_file_is_replaced_only_by_force_and_keeps_its_link_and_mode(old):
    link = old.with_name("link.csv")
    link.symlink_to(old.name)
    old.chmod(0o600)
    with pytest.raises(InputError, match="--force"):
        write(link)
    assert old.read_text() == "old"
    write(link, force=True)
    assert (link.is_symlink(), old.read_text(), stat.S_IMODE(old.stat().st_mode)) == (True, "new", 0o600)


def test_a_new_file_follows_the_umask(tmp_path):
    before = os.umask(0o027)
    try:
        write(tmp_path / "new")
    finally:
        os.umask(before)
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == 0o640


def test_a_failure_leaves_everything_as_it_was(old):
    with pytest.raises(InputError, match="No space"), whole_file(old, force=True) as scratch:
        scratch.write_text("ha")
        raise OSError(28, "No space left on device")
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(InputError, match="exists"), whole_file(tmp_path / "a") as scratch:
        scratch.write_text("ours")
        (tmp_path / "a").write_text("theirs")
    assert (tmp_path / "a").read_text() == "theirs"


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write(pipe, force=True)
        assert (reader.read(), pipe.is_fifo()) == ("new", True)


def test_a_descriptor_that_points_at_a_file_is_written_to(old):
    with old.open("a") as redirected:
        (link := old.with_name("stdout")).symlink_to(f"/dev/fd/{redirected.fileno()}")
        write(link)
        redirected.write("more")
    assert old.read_text() == "oldnewmore"


def test_what_force_cannot_allow(old):
    (alias := old.with_name("alias")).hardlink_to(old)
    (loop := old.with_name("loop")).symlink_to("loop")
    causes = {alias: "an input", loop: "links", old.parent: "not a file", old.parent / "a/b": "No such"}
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            require_writable(path, force=True, inputs=[old])
