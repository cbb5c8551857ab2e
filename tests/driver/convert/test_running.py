"""Converted scripts at run time."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

JOB = f"""#!{sys.executable}
import signal, time
got = []
for number in signal.SIGTERM, signal.SIGINT:
    signal.signal(number, lambda number, _: got.append(number))
print("ready", flush=True)
end = time.time() + 10
while not got and time.time() < end:
    time.sleep(0.01)
time.sleep(0.4)
open("got", "w").write(str(got))
"""


@pytest.mark.parametrize(
    ("line", "send", "number"),
    [
        ("./job", os.kill, signal.SIGTERM),
        ("./job", os.killpg, signal.SIGINT),
        ("./job | tee log", os.kill, signal.SIGTERM),
        ("./job | tee log", os.killpg, signal.SIGTERM),
        ("./job &\nwait", os.kill, signal.SIGTERM),
        ("source ./step", os.kill, signal.SIGTERM),
        ("source ./step", os.killpg, signal.SIGTERM),
    ],
)
def test_output_is_live_and_a_signal_reaches_the_job_once(convert, line, send, number):
    convert({"run.sh": f"{line}\ntouch after\n", "job": JOB, "step": "./job\ntouch after\n"})
    with subprocess.Popen(
        ["./run.py"],
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as launcher:
        assert launcher.stdout.readline() == b"ready\n"
        send(launcher.pid, number)
        assert launcher.wait(20) == 128 + number
    assert Path("got").read_text() == f"[{number:d}]"
    assert not Path("after").exists()


TRAP = "trap 'echo trapped' ERR\n"


@pytest.mark.parametrize(
    "text",
    [
        "sh -c 'kill -9 $$'",
        "no-such-program",
        TRAP + "f() { /bin/false; echo in; /bin/false; }\nf\nf >/dev/stderr\necho end",
        "set -E\n" + TRAP + "f() { /bin/false; echo in; }\nf\n(/bin/false; echo sub)",
        "set -e\n" + TRAP + "f() { /bin/false; }\nf",
        TRAP + "{ /bin/false; } 2>/dev/null\n(/bin/false)\ntime /bin/false\necho end",
        "f() {\n" + TRAP + "/bin/false; echo in; }\nf",
        "source ./fatal\necho after",
        "exec 5>&1\nsource ./quiet\n/bin/echo hidden\ncat log >&5",
        "#!/bin/bash -l\nprintenv FROM_PROFILE",
        "ulimit -n 99\numask 027\nsh -c 'ulimit -n; ulimit -c; umask'",
    ],
)
def test_like_bash(convert, start, text):
    files = {"fatal": ": ${NEEDED?}\n", "quiet": "exec >log\necho first\n"}
    files |= {"run.sh": text + "\n", ".bash_profile": "export FROM_PROFILE=1\n"}
    assert convert(files, "run.sh")[0] == 0
    env = {"PATH": os.defpath, "HOME": os.getcwd()}
    expected = start("bash", *["-l"] * text.startswith("#!"), "run.sh", env=env)
    found = start(sys.executable, "run.py", env=env)
    assert (found.returncode, found.stdout) == (expected.returncode, expected.stdout)
    assert "Traceback" not in found.stderr


def test_descriptors_and_limits_are_inherited(convert, start):
    with open(os.devnull) as extra:
        convert({"run.sh": "source /dev/null\nsh -c 'ulimit -n; ls /proc/self/fd'\n"})
        given = {
            "pass_fds": [extra.fileno()],
            "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 300)),
        }
        assert start("./run.py", **given).stdout == start("bash", "run.sh", **given).stdout


def test_help_and_dry_run_start_and_write_nothing(convert, start):
    text = (
        "SIZE=$1\nexport HF_TOKEN=made-up-123\nmkdir out\necho x >f\ntouch $SIZE $WHERE | tee log\n"
    )
    convert({"run.sh": text})
    shown = start("./run.py", "--help").stdout
    assert "size" in shown.lower() and "WHERE" in shown
    shown = start("./run.py", "7B", env={**os.environ, "LAUNCH_DRY_RUN": "1"}).stdout
    assert "touch 7B" in shown and "HF_TOKEN=" in shown and "made-up" not in shown
    assert sorted(os.listdir()) == ["run.py", "run.sh"]


@pytest.mark.parametrize("text", [": ${DATA:?}\nls", "set -u\nls $DATA"])
def test_a_missing_input_is_one_line(convert, start, text):
    convert({"run.sh": text})
    done = start("./run.py")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "DATA" in done.stderr


def test_a_status_that_eval_hid_is_reported_once(convert):
    script = 'set -eo pipefail\ncmd="python a.py"\neval $cmd | tee log\neval $cmd\n'
    status, messages = convert({"run.sh": script})
    assert status == 0
    assert "run.sh:3:1: warning: a failure now gives the program's own status" in messages
    assert "1 warning." in messages
