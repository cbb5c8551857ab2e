"""Slips of the hand and faults of the machine end in one line, and leave nothing behind."""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from transpile.cli.app import main

COMMAND = [sys.executable, "-m", "transpile"]


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    Path("a.sh").write_text("torchrun --master_port 99999 train.py\n")


def status_of(command):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    return stop.value.code


@pytest.mark.parametrize(
    ("command", "meant"),
    [
        ("lnit a.sh", "transpile lint"),
        ("Lint --fix a.sh", "transpile lint"),
        ("check a.sh", "transpile lint"),
        ("inpsect a.sh", "transpile inspect"),
        ("verfy a.sh a.py", "transpile verify"),
        ("rule", "transpile rules"),
        ("convert a.sh", "transpile PATH..."),
        ("a.sh lint", "transpile lint ..."),
        ("-v inspect a.sh", "transpile inspect ..."),
    ],
)
def test_a_misspelt_command_is_wrong_usage(capsys, command, meant):
    assert (status_of(command), os.listdir()) == (2, ["a.sh"])
    assert f"`{meant}`" in capsys.readouterr().err


def test_a_file_may_be_named_like_a_slip_and_a_missing_one_stops_no_batch():
    Path("lnit").write_text("ls\n")
    assert status_of("lnit") == 0
    assert status_of("train a.sh") == 1
    assert Path("lnit.py").exists() and Path("a.py").exists()


def test_an_output_folder_that_is_a_loop_of_links():
    os.symlink("out", "out")
    assert status_of("a.sh -o out") == 2


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    "command", ["a.sh --to shell", "lint a.sh", "inspect a.sh", "--version", "--help"]
)
def test_a_full_disk_on_standard_output(command):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*COMMAND, *command.split()], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"No space left on device" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGHUP])
def test_workers_end_with_their_parent(number):
    names = [f"{letter}.sh" for letter in "bcd"]
    for name in names:
        Path(name).write_text("ls\n")
    os.mkfifo("stalls.sh")
    pipe = os.open("stalls.sh", os.O_RDWR)  # silent, so a worker waits on it
    with subprocess.Popen(
        [*COMMAND, "a.sh", *names, "stalls.sh"],
        stdout=subprocess.PIPE,
        env={**os.environ, "TMPDIR": os.getcwd()},
        bufsize=0,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as parent:
        parent.stdout.readline()
        parent.send_signal(number)
        # The workers hold standard output too, so it ends only when they do.
        while (ready := select.select([parent.stdout], [], [], 60)[0]) and parent.stdout.read(99):
            pass
    os.close(pipe)
    assert ready
