"""Signals, the shell that starts a script, the user's packs, and files that were not there."""

import signal
import subprocess

import pytest

from tests.tools import LAUNCHER_PYTHON
from transpile import api


def converted(folder, text, **options):
    (folder / "job.sh").write_text(text)
    [result] = api.convert(folder / "job.sh", api.Options(**options))
    return result


@pytest.mark.parametrize("name", ["USR1", "ALRM"])
def test_a_fatal_signal_runs_the_exit_trap(tmp_path, name):
    converted(
        tmp_path, f"trap 'touch saved; /bin/echo bye' EXIT\nsh -c 'kill -{name} $PPID'\necho on\n"
    )
    for command in ["bash", "job.sh"], [LAUNCHER_PYTHON, "job.py"]:
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=30)
        assert (done.returncode, done.stdout) == (-getattr(signal, f"SIG{name}"), "bye\n")
        (tmp_path / "saved").unlink()


@pytest.mark.parametrize(
    ("usage", "arrays"),
    [("# sh job.sh 8", False), ('echo "usage: sh $0 N"', False), ("# bash job.sh 8", True)],
)
def test_a_script_that_is_started_with_sh_gets_no_arrays(tmp_path, usage, arrays):
    text = f'#!/bin/bash\n{usage}\nO="--n $1 --m 1"\n/bin/echo $O\n'
    code = converted(tmp_path, text, shell=True).code
    assert ("O=(" in code) == arrays
    assert (subprocess.run(["dash", "-n"], input=code.encode()).returncode == 0) != arrays


def test_tidying_uses_the_given_packs(tmp_path):
    (tmp_path / "site.toml").write_text('format = 1\n[environment.site]\nvariables = ["SITE_*"]\n')
    text = '#!/bin/bash\nSITE_OPTS="--a 1 --b 2"\ntorchrun $SITE_OPTS t.py\n'
    assert "SITE_OPTS=(" in converted(tmp_path, text, shell=True).code
    assert converted(tmp_path, text, shell=True, packs=(tmp_path,)).code == text


@pytest.mark.parametrize(
    ("later", "cause"), [("IFS=,", "changed IFS"), ("shopt -s nullglob", "wildcards")]
)
def test_a_launcher_says_what_an_unread_file_changed(tmp_path, later, cause):
    converted(tmp_path, "source ./later.sh\n/bin/echo $1\n")
    (tmp_path / "later.sh").write_text(later)
    done = subprocess.run([LAUNCHER_PYTHON, "job.py"], cwd=tmp_path, capture_output=True, text=True)
    assert cause in done.stderr


@pytest.mark.parametrize("use", ["$KILL", 'srun bash -c "$KILL; python t.py"', "source lib.sh"])
def test_a_launcher_survives_a_pkill_that_it_does_not_spell(tmp_path, use):
    (tmp_path / "lib.sh").write_text("$KILL\n")
    result = converted(tmp_path, f'KILL="pkill -f python"\n{use}\npython t.py\n')
    assert "    keep_name(SCRIPT_NAME)\n" in result.code
    assert any("own command line" in one.message for one in result.diagnostics)
