"""What launchers do beyond bash: help, dry runs, errors and signals."""

import os
import signal
import subprocess

import pytest

from tests.emit.python.runtime.launchers import ENVIRONMENT, PYTHON, finish, write_launcher

COUNT_SIGNALS = """
import signal, time
got = []
for number in signal.SIGINT, signal.SIGTERM:
    signal.signal(number, lambda number, frame: got.append(number))
print("ready", flush=True)
for _ in range(1000):
    if not got:
        time.sleep(0.01)
time.sleep(0.4)
print(*got)
"""
JOB = f"[{PYTHON!r}, 'count.py']"


@pytest.mark.parametrize("body", ["1 // 0", "open('no')"])
def test_error_is_one_line_that_names_the_line(body, tmp_path):
    done = finish(write_launcher(tmp_path, body), tmp_path)
    line = (tmp_path / "job").read_text().splitlines().index(f"    {body}") + 1
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith(f"job:{line}: ")


def test_environment_is_as_given(tmp_path):
    (tmp_path / "link").symlink_to(".")
    command = write_launcher(tmp_path, "run(['printenv', 'PWD', 'LC_CTYPE'])")
    logical = f"{tmp_path}/link"
    assert finish(command, tmp_path, PWD=logical, LC_CTYPE="C").stdout == f"{logical}\nC\n"
    assert finish(command, tmp_path, PWD="/usr").stdout == f"{tmp_path.resolve()}\n"


def test_keep_name(tmp_path):
    command = write_launcher(tmp_path, "keep_name('a.sh'); run(['cat', f'/proc/{pid()}/comm'])")
    assert finish(command, tmp_path).stdout == "a.sh\n"


def test_dry_run_starts_and_writes_nothing(tmp_path):
    (tmp_path / "lib").write_text("export HF_TOKEN=abcdefgh\n")
    body = """
        source('./lib'); redirect(stdout=File(input_to(['tee', 'all']))); sleep(999)
        run(['touch', capture(['hostname']), '--api-key', 'abc'], {'N': '1'}, stdout=File('log'))
        unset('HF_TOKEN'); pipeline(['touch', 'a'], ['tee', 'b']); bash('touch c')
        background(['touch', capture(Subshell(lambda: run(['id'])))]); wait()
        replace_process(['git', 'clone', 'https://me:pw@example.org'])"""
    done = finish(write_launcher(tmp_path, body), tmp_path, LAUNCH_DRY_RUN="1")
    assert done.stdout.splitlines() == [
        "HF_TOKEN=*** N=1 touch '<output of hostname>' --api-key ***",
        "touch a",
        "tee b",
        "bash -c 'touch c'",
        "touch '<output of id>'",
        "git clone https://***@example.org",
    ]
    assert (done.returncode, sorted(os.listdir(tmp_path))) == (0, ["job", "lib"])


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize(
    ("body", "number"),
    [
        (f"run({JOB})", signal.SIGINT),
        (f"run({JOB})", signal.SIGTERM),
        (f"run(Subshell(lambda: run({JOB})))", signal.SIGTERM),
        (f"pipeline(['true'], {JOB})", signal.SIGTERM),
        (f"run_piped(['true'], {JOB})", signal.SIGTERM),
        (f"background({JOB}); wait_all()", signal.SIGTERM),
        (f"bash({JOB})", signal.SIGTERM),
    ],
    ids=["interrupt", "terminate", "subshell", "pipeline", "pair", "background", "step"],
)
def test_signal_reaches_the_job_once(body, number, send, tmp_path):
    (tmp_path / "count.py").write_text(COUNT_SIGNALS)
    with subprocess.Popen(
        write_launcher(tmp_path, f"{body}; print('carried on')"),
        cwd=tmp_path,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as launcher:
        assert launcher.stdout.readline() == "ready\n"
        send(launcher.pid, number)
        assert launcher.stdout.read() == f"{number:d}\n"
    assert launcher.returncode == 128 + number


def test_signal_reaches_a_job_that_is_waited_for(tmp_path):
    body = """
        trap(lambda status: print('end', status), 'EXIT')
        background(['sh', '-c', f'sleep .5; kill {pid()}; exec sleep 99']); wait()"""
    done = finish(write_launcher(tmp_path, body), tmp_path)
    assert (done.returncode, done.stdout) == (143, "end 143\n")
