import os
import subprocess

from transpile.emit.python.printing.layout import lay_out
from transpile.emit.target import LayoutError


def test_many_modules_share_one_process(monkeypatch):
    calls = []
    run = subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: calls.append(a) or run(*a, **k))
    assert lay_out([f"x={n}" for n in range(30)]) == [f"x = {n}\n" for n in range(30)]
    assert len(calls) == 1


def test_needs_no_path_and_ignores_user_settings(tmp_path, monkeypatch):
    (tmp_path / "ruff.toml").write_text("line-length = 20\n[format]\nquote-style = 'single'\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("RUFF_OUTPUT_FORMAT", "nonsense")
    line = f'call("{"a" * 43}", "{"b" * 43}")\n'
    assert len(line) == 99
    assert lay_out([line], tmp_path) == [line]
    assert os.listdir(tmp_path) == ["ruff.toml"]


def test_scheduler_lines_survive():
    start = "#!/usr/bin/env python3\n# fmt: off\n#SBATCH -N  2\t# two\n#PBS -q x\n# fmt: on\n"
    (code,) = lay_out([start + '"""Doc."""\nx=1\n'])
    assert code.startswith(start)
    assert code.endswith("x = 1\n")


def test_a_faulty_module_fails_alone():
    first, failure, last = lay_out(["a=1", "def (:", "b=2"])
    assert (first, last) == ("a = 1\n", "b = 2\n")
    assert isinstance(failure, LayoutError)
    assert "ruff failed" in str(failure)
