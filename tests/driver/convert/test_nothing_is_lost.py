"""No writer loses an edit, a script, another script's launcher, or who may read a file."""

import errno
import os
import shutil
import struct
import tempfile
from pathlib import Path

import pytest

from transpile.driver.convert import conversion_batch
from transpile.driver.files import atomic_writes, permissions
from transpile.driver.files.permissions import attributes
from transpile.emit.header import with_source

MESSY = '#!/bin/bash\nHERE=`pwd`\ntrain --out "$HERE"\n'
IN_PLACE = ("run.sh", "--to", "shell", "--in-place")
ACL = "system.posix_acl_access"
# Linux's form of user::rwx, user:4242:r-x, group::---, mask::r-x, other::---.
ONE_READER = struct.pack("<I", 2) + b"".join(
    struct.pack("<HHi", *entry)
    for entry in [(1, 7, -1), (2, 5, 4242), (4, 0, -1), (16, 5, -1), (32, 0, -1)]
)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except (AttributeError, OSError):
        pytest.skip(f"this file system lacks {name}")


@pytest.fixture
def without_attributes(monkeypatch):
    monkeypatch.delattr(os, "setxattr", raising=False)


@pytest.fixture(params=["in-place", "fix", "launcher", "copy", "baseline", "helpers", "report"])
def writer(request, convert):
    """A file that exists, and a command that replaces it."""
    Path("run.sh").write_text(MESSY)
    if request.param == "in-place":
        return Path("run.sh"), IN_PLACE
    if request.param == "fix":
        Path("run.sh").write_bytes(MESSY.replace("\n", "\r\n").encode())
        return Path("run.sh"), ("lint", "run.sh", "--unsafe-fixes")
    pattern, *command = {
        "launcher": "run.py run.sh",
        "copy": "out/run.sh run.sh --to shell -o out --force",
        "baseline": "known.json lint run.sh --baseline known.json --write-baseline",
        "helpers": "launch_helpers_*.py run.sh --runtime shared --force",
        "report": "page.html run.sh --report page.html",
    }[request.param].split()
    convert({}, *command)
    (path,) = Path().glob(pattern)
    if request.param == "launcher":
        Path("run.sh").write_text(MESSY + "ls\n")
    else:
        path.write_text(path.read_text() + "\n")
    return path, command


def test_an_edit_saved_during_the_run_stays(convert, monkeypatch, writer):
    path, command = writer

    def fill(temporary, write, real=atomic_writes._fill):
        real(temporary, write)
        if write.path.name == path.name:
            path.write_text("mine\n")

    monkeypatch.setattr(atomic_writes, "_fill", fill)
    status, said = convert({}, *command)
    assert (status, path.read_text()) == (1, "mine\n")
    assert "changed while transpile was running" in said
    assert not [*Path().rglob(".transpile-*")]


def test_an_edit_saved_before_the_write_is_planned_stays(convert, monkeypatch):
    def translate(*arguments, real=conversion_batch.translate, **options):
        done = real(*arguments, **options)
        Path("run.sh").write_text("mine\n")
        return done

    monkeypatch.setattr(conversion_batch, "translate", translate)
    assert (convert({"run.sh": MESSY}, *IN_PLACE)[0], Path("run.sh").read_text()) == (1, "mine\n")


def test_acls_and_attributes_stay(convert, writer):
    path, command = writer
    set_attribute(path, "user.note", b"mine")
    set_attribute(path, ACL, ONE_READER)
    before = path.read_bytes(), attributes(path), path.stat().st_mode
    convert({}, *command)
    assert path.read_bytes() != before[0]
    assert (attributes(path), path.stat().st_mode) == before[1:]


def test_a_replaced_file_gains_no_acl_from_its_folder(convert):
    Path("run.sh").write_text(MESSY)
    set_attribute(".", "system.posix_acl_default", ONE_READER)
    assert convert({}, *IN_PLACE)[0] == 0
    assert ACL not in attributes(Path("run.sh"))


def test_a_file_whose_acl_cannot_be_kept_is_not_replaced(convert, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    Path("run.sh").write_text(MESSY)
    set_attribute("run.sh", ACL, ONE_READER)
    monkeypatch.setattr(os, "setxattr", refuse)
    status, said = convert({}, *IN_PLACE)
    assert (status, Path("run.sh").read_text()) == (1, MESSY) and ACL in said


def test_rights_of_a_group_do_not_pass_to_another(convert, monkeypatch):
    monkeypatch.setattr(
        permissions, "_set_group", lambda *_: False
    )  # as for someone outside the group
    Path("run.sh").write_text(MESSY)
    Path("run.sh").chmod(0o640)
    status, said = convert({}, *IN_PLACE)
    assert (status, Path("run.sh").read_text()) == (1, MESSY) and "its group" in said
    assert convert({}, "run.sh")[0] == 0
    assert Path("run.py").stat().st_mode & 0o777 == 0o700


def test_a_new_launcher_has_the_readers_of_its_script(convert):
    Path("run.sh").write_text(MESSY)
    set_attribute("run.sh", ACL, ONE_READER)
    convert({}, "run.sh")
    assert attributes(Path("run.py"))[ACL] == ONE_READER


TWO = {"a/run.sh": "echo a\n", "b/run.sh": "echo b\n"}


@pytest.mark.parametrize("first_is_deleted", [False, True])
def test_the_launcher_of_a_namesake_stays(convert, start, without_attributes, first_is_deleted):
    convert(TWO, "a/run.sh", "-o", "o")
    if first_is_deleted:
        shutil.rmtree("a")
    status, said = convert({}, "b/run.sh", "-o", "o")
    assert (status, start("o/run.py").stdout) == (1, "a\n")
    assert "o/run.py was generated from another script, a/run.sh" in said
    assert convert({}, "b/run.sh", "-o", "o", "--force")[0] == 0
    assert convert({"b/run.sh": "echo c\n"}, "b/run.sh", "-o", "o")[0] == 0


def test_a_launcher_beside_its_script_stays(convert):
    convert(TWO, "a/run.sh")
    assert convert({}, "b/run.sh", "-o", "a")[0] == 1


def test_a_folder_outside_the_tree(convert, monkeypatch, tmp_path):
    set_attribute(".", "user.note", b"")
    out = str(tmp_path / "out")
    os.mkdir("tree")
    monkeypatch.chdir("tree")
    convert(TWO, "a/run.sh", "-o", out)
    assert "from run.sh (" in Path(out, "run.py").read_text()
    assert convert({}, "b/run.sh", "-o", out)[0] == 1
    os.rename(tmp_path / "tree", tmp_path / "moved")
    assert convert({"a/run.sh": "echo c\n"}, "a/run.sh", "-o", out)[0] == 0


def test_a_clone_checks_and_regenerates(convert, monkeypatch, tmp_path, without_attributes):
    os.mkdir("tree")
    monkeypatch.chdir("tree")
    convert(TWO, "a/run.sh", "-o", "o")
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "deep/clone"))
    assert convert({}, os.path.abspath("a"), "-o", os.path.abspath("o"), "--check")[0] == 0
    assert convert({}, "b/run.sh", "-o", "o")[0] == 1
    assert convert({"a/run.sh": "echo c\n"}, "a/run.sh", "-o", "o")[0] == 0


def test_a_header_with_a_bare_name_is_still_the_scripts(convert, without_attributes):
    convert(TWO, "a/run.sh", "-o", "o")
    Path("o/run.py").write_text(with_source(Path("o/run.py").read_text(), "run.sh"))
    assert convert({}, "a/run.sh", "-o", "o", "--check")[0] == 0
    assert convert({"a/run.sh": "echo c\n"}, "a/run.sh", "-o", "o")[0] == 0
    assert convert({}, "b/run.sh", "-o", "o")[0] == 1


@pytest.mark.parametrize(
    "command",
    ["src -o src/sub", "src/sub -o src", "src/a.sh src/sub/a.sh -o src/sub"],
)
def test_no_input_is_overwritten(convert, command):
    files = {"src/a.sh": MESSY, "src/sub/a.sh": "ls\n", "src/sub/sub/a.sh": "pwd\n"}
    assert convert(files, *command.split(), "--to", "shell", "--force")[0] == 1
    assert Path("src/sub/a.sh").read_text() == "ls\n"


def test_a_report_does_not_replace_a_script(convert):
    assert convert({"a.html": "ls\n"}, "a.html", "--report", "a.html", "--force")[0] == 2


@pytest.mark.parametrize("paths", [["."], ["src", "out"]])
def test_a_second_run_leaves_its_outputs_out(convert, without_attributes, paths):
    convert({"src/a.sh": MESSY}, paths[0], "--to", "shell", "-o", "out")
    assert convert({}, *paths, "--to", "shell", "-o", "out") == (0, "1 up to date.\n")


def test_an_earlier_output_among_the_scripts_is_renewed_on_request(convert):
    set_attribute(".", "user.note", b"")
    command = (".", "--to", "shell", "-o", "out", "--force")
    convert({"a.sh": MESSY, "gone.sh": MESSY}, *command)
    os.unlink("gone.sh")
    assert convert({"a.sh": "ls\n"}, *command) == (0, "1 converted.\n")
    assert convert({}, ".", "-o", "out") == (0, "1 converted.\n")


def test_no_temporary_folder(convert, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/nonexistent")
    status, said = convert({"run.sh": MESSY})
    assert status == 1 and "set TMPDIR" in said
    assert convert({}, *IN_PLACE)[0] == 0
