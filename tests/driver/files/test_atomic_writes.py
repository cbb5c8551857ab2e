import os

import pytest

from transpile.driver.files.atomic_writes import FileWrite, write_file
from transpile.driver.files.permissions import launcher_mode


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "run.py").write_text("old")
    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_file(FileWrite(tmp_path / "run.py", b"new", b"old", 0o755))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"run.py": "old"}


def test_a_replaced_file_keeps_its_mode(tmp_path):
    path = tmp_path / "run.py"
    path.touch()
    path.chmod(0o710)
    write_file(FileWrite(path, b"new", b"", 0o755))
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o710)


@pytest.mark.parametrize(("script", "launcher"), [(0o644, 0o755), (0o600, 0o700), (0o440, 0o750)])
def test_a_launcher_is_as_private_as_its_script(script, launcher, tmp_path):
    (tmp_path / "run.sh").touch()
    (tmp_path / "run.sh").chmod(script)
    assert launcher_mode(tmp_path / "run.sh") == launcher
