"""What all commands share: --version, colours and Ctrl-C."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from transpile import __version__
from transpile.cli.app import main
from transpile.cli.commands import app
from transpile.verify import sandbox
from transpile.verify.results import SandboxUnavailable

SUBCOMMANDS = [command.name for command in app.registered_commands]
ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "transpile"]
ENVIRONMENT = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT), "TERM": "xterm"}
COLOUR = re.compile(rb"\x1b\[(?:\d+;)*[349]\d[;m]")


@pytest.fixture(autouse=True)
def scripts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job.sh").write_text("torchrun --master_port 99999 train.py\n")
    Path("bad.sh").write_text("fi\n")


def printed(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(arguments)
    assert stopped.value.code == 0
    return capsys.readouterr().out


def need_sandbox_for(command):
    try:
        if "verify" in command:
            sandbox.require()
    except SandboxUnavailable as error:
        pytest.skip(str(error))


def read_until(terminal, marker=None):
    seen = b""
    with suppress(OSError):  # the other end is closed
        while not (marker and marker in seen) and select.select([terminal], [], [], 60)[0]:
            seen += os.read(terminal, 4096)
    return seen


def on_a_terminal(command, **environment):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env=ENVIRONMENT | environment, **streams):
        os.close(theirs)
        seen = read_until(ours)
    os.close(ours)
    return seen


@pytest.mark.parametrize("command", ["job.sh", *SUBCOMMANDS])
def test_version(capsys, command):
    assert printed(capsys, command, "--version") == f"transpile {__version__}\n"


def test_version_after_two_dashes_is_the_scripts_argument(capsys):
    assert "torchrun" in printed(capsys, "inspect", "job.sh", "--", "--version")


@pytest.mark.parametrize(
    "command, coloured",
    [
        (". --diff", True),
        ("lint .", True),
        ("inspect bad.sh", True),
        ("verify . .", False),
        ("rules", False),
    ],
)
def test_colours_need_a_terminal_and_yield_to_no_color(command, coloured):
    need_sandbox_for(command)
    command = [*COMMAND, *command.split()]
    if coloured:
        assert COLOUR.search(on_a_terminal(command))
    assert not COLOUR.search(on_a_terminal(command, NO_COLOR="1"))
    piped = subprocess.run(command, env=ENVIRONMENT, capture_output=True)
    assert piped.stdout + piped.stderr
    assert not re.search(rb"[\x1b\r]", piped.stdout + piped.stderr)


@pytest.mark.parametrize("command", ["slow.sh", "lint", "inspect", "verify"])
def test_ctrl_c_leaves_quietly(command):
    need_sandbox_for(command)
    os.mkfifo("slow.sh")
    pipe = os.open("slow.sh", os.O_RDWR)
    os.write(pipe, b"echo")
    words = [*dict.fromkeys([command, "slow.sh"]), *["job.sh"] * (command == "verify")]
    with subprocess.Popen([*COMMAND, *words], env=ENVIRONMENT, stderr=subprocess.PIPE) as running:
        while select.select([pipe], [], [], 0)[0] and running.poll() is None:
            select.select([], [], [], 0.02)  # until it has begun to read, and waits for more
        running.send_signal(signal.SIGINT)
        os.close(pipe)
        errors = running.communicate(timeout=60)[1]
    assert (running.returncode, b"Traceback" in errors) == (130, False)
    assert sorted(os.listdir()) == ["bad.sh", "job.sh", "slow.sh"]
