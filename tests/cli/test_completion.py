"""Completion in the real shells, loaded as docs/command-line.md says."""

import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.test_manners import ROOT, read_until


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    """A `transpile` on the PATH that completes as the real one does, and else shows its words."""
    monkeypatch.chdir(tmp_path)
    for name in ("job.sh", "install.sh"):
        Path(name).touch()
    Path("bin").mkdir()
    Path("bin/transpile").write_text(
        '#!/bin/sh\nif [ -n "$_TRANSPILE_COMPLETE" ] || [ "$*" = "completion $WANTED" ]; then\n'
        f'  exec {sys.executable} -m transpile "$@"\nfi\necho got "$@" end\n'
    )
    Path("bin/transpile").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    for name, value in {"PYTHONPATH": ROOT, "HOME": tmp_path, "TERM": "xterm"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("ZDOTDIR", raising=False)


def typed_into(command, line):
    """bash and zsh complete only in their line editors, so the line is typed."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, start_new_session=True, **streams) as shell:
        os.close(theirs)
        read_until(ours, b"ready")
        os.write(ours, f"{line}\t\n".encode())
        seen = read_until(ours, b" end")
        shell.kill()
    os.close(ours)
    return seen.decode().rpartition("got ")[2].replace("=", " ").split()


def bash(line):
    Path("rc").write_text('eval "$(WANTED=bash transpile completion bash)"; PS1=ready\n')
    return typed_into(["bash", "--rcfile", "rc", "-i"], line)


def zsh(line):
    load = 'autoload compinit; compinit -uD; eval "$(WANTED=zsh transpile completion zsh)"'
    Path(".zshrc").write_text(f"{load}; PS1=ready\n")
    return typed_into(["zsh", "-di"], line)


def fish(line):
    code = f"WANTED=fish transpile completion fish | source; complete -C '{line}'"
    return subprocess.check_output(["fish", "--no-config", "-c", code], text=True).split()


@pytest.mark.parametrize("offered", [bash, zsh, fish])
@pytest.mark.parametrize(
    "line, word",
    [
        ("transpile insp", "inspect"),
        ("transpile jo", "job.sh"),
        ("transpile job.sh ins", "install.sh"),
        ("transpile job.sh --acc", "--accelerator"),
        ("transpile job.sh --accelerator asc", "ascend"),
        ("transpile job.sh --to sh", "shell"),
        ("transpile --launcher mp", "mpirun"),
        ("transpile lint jo", "job.sh"),
        ("transpile lint --uns", "--unsafe-fixes"),
        ("transpile lint --format sa", "sarif"),
        ("transpile completion fi", "fish"),
    ],
)
def test_completion(offered, line, word):
    if not shutil.which(offered.__name__):
        pytest.skip(f"{offered.__name__} is not installed")
    assert word in offered(line)


def test_a_first_word_may_be_a_command_or_a_file():
    asked = {
        "_TRANSPILE_COMPLETE": "complete_bash",
        "COMP_WORDS": "transpile in",
        "COMP_CWORD": "1",
    }
    offered = subprocess.check_output("transpile", env=os.environ | asked, text=True)
    assert offered.split() == ["inspect", "install.sh"]
