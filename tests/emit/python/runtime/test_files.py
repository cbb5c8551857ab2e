import os

import pytest

from tests.emit.python.runtime.bash_table import assert_like_bash, shell
from transpile.emit.python.runtime import files
from transpile.emit.python.runtime.state import STATE

PATHS = ["", ".", "..", "/", "//", "a", "a/", "a//b//", "/a", "link", "link/..", "link/../b"]
PATHS += ["missing", "missing/..", "missing/x", "file", "file/x", "a/b/../.."]


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("PWD", "OLDPWD", "HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    os.makedirs("a/b")
    os.symlink("a/b", "link")
    (tmp_path / "file").touch()


def test_names_of_paths():
    cases = []
    for path in PATHS:
        for code, ours in [
            ("dirname {}", files.dirname(path)),
            ("basename {}", files.basename(path)),
            ("basename {} ile", files.basename(path, "ile")),
            ("basename {} a", files.basename(path, "a")),
            ("realpath {}", files.realpath(path)),
            ("cd {} && pwd", files.find_folder(path)),
        ]:
            cases.append((f'printf %s "$({code.format(shell(path))})"', ours))
    assert_like_bash(cases)


def test_changing_folders(tmp_path, capsys):
    steps = [step for path in PATHS for step in [("cd", path), ("cd",)]]
    steps += [("cd", "link"), ("cd_back",), ("pushd", "link"), ("pushd", "no"), ("pushd", "/")]
    cases = []
    for name, *args in [*steps, ("popd",), ("popd",), ("popd",)]:
        print(getattr(files, name)(*args), files.pwd(), os.environ["OLDPWD"], os.getcwd())
        code = f"{name.replace('_back', ' -')} {shell(*args)}; echo $? $PWD $OLDPWD $(realpath .)"
        cases.append((code, capsys.readouterr().out))
    assert_like_bash(cases, f"cd {tmp_path}")


def test_writing_and_reading():
    files.mkdir("x/y", "a")
    assert files.touch("x/y/z", "a") == 0
    assert [files.write("x/y/z", "é\r\n"), files.write("x/y/z", 1, append=True)] == [0, 0]
    assert files.read_file("x/y/z") == "é\r\n1"
    with pytest.raises(OSError, match="missing"):
        files.read_file("missing")


def test_failures_are_reported_and_the_rest_is_done(capsys):
    for folders in (), ("", "new"), ("file",):
        files.mkdir(*folders)
    assert [files.touch(), files.touch("no/x"), files.write("a", "")] == [1] * 3
    assert len(capsys.readouterr().err.splitlines()) == 6
    assert os.path.isdir("new")


def test_a_dry_run_creates_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(STATE, "dry_run", True)
    files.mkdir("x")
    files.makedirs("w")
    assert [files.touch("y"), files.write("z", ""), files.cd("x")] == [0] * 3
    assert os.environ["PWD"] == str(tmp_path / "x")
    assert sorted(os.listdir(tmp_path)) == ["a", "file", "link"]


def test_which():
    names = ["env", "no-such-program", "", "/bin/sh", "./file"]
    assert_like_bash((f'printf %s "$(command -v {shell(n)})"', files.which(n)) for n in names)
