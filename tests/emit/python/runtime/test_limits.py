import signal
import subprocess
import sys
from pathlib import Path

from tests.emit.python.runtime.bash_table import assert_like_bash
from transpile.emit.python.runtime.limits import kill
from transpile.emit.python.runtime.state import STATE

STEPS = """ulimit -a; ulimit; ulimit -n 512; ulimit -Hn; ulimit -Sn 256; ulimit -n; ulimit -H -n
    ulimit -n -S 128; ulimit -Sn; ulimit -Sn hard; ulimit -n x; ulimit -Sn 600; ulimit -Z
    ulimit -c 0 -s 4096; ulimit -c -s; ulimit -HSn300; ulimit -Ha; ulimit -Sf 100000; ulimit -f
    umask 027; umask; umask -S; umask -p; umask g+w,o=r; umask; umask a-x; umask; umask 9; umask"""


def test_limits_and_umask():
    steps = [step.strip() for step in STEPS.replace("\n", ";").split(";")]
    program = f"""from transpile.emit.python.runtime import launch, limits
launch.run_main(lambda argv: 0, [])
for name, *args in map(str.split, {steps}):
    print(getattr(limits, name)(*args), end="@")"""
    output = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[4])
    printed = output.decode().split("@")
    assert_like_bash((f"{step}; printf $?", printed[index]) for index, step in enumerate(steps))


def test_kill(monkeypatch):
    for options, expected in [([], "TERM"), (["-9"], "KILL"), (["-s", "usr1", "--"], "USR1")]:
        with subprocess.Popen(["sleep", "10"]) as child:
            with monkeypatch.context() as dry:
                dry.setattr(STATE, "dry_run", True)
                assert kill("-HUP", child.pid) == 0
            assert [kill("-0", child.pid), kill("-NOPE", child.pid)] == [0, 1]
            assert kill(*options, child.pid) == 0
            assert child.wait() == -getattr(signal, f"SIG{expected}")
    assert [kill(), kill("-0", "x"), kill("-0", "")] == [2, 1, 1]
