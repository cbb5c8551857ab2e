"""Files that a rule pack knows to load an environment, beside bash."""

import pytest

from tests.emit.python.runtime.launchers import PYTHON, finish
from transpile.cli.app import main

ACTIVATE = "source venv/bin/activate"
CONDA = "source etc/conda.sh; conda activate a; printenv X"
# name: (the loader, the script, whether the short helper serves)
CASES = {
    "ends in a program": ("export X=1; [ -d d ] || mkdir d", f"{ACTIVATE}; printenv X", True),
    "own variables": (
        "N=2; declare -A M=([a]=b)\nconda() { export X=$N${M[$2]}; }",
        CONDA,
        True,
    ),
    "extended patterns": (
        "conda() { export X=1; }; shopt -s extglob\nf() { : @(a|b); }\nshopt -u extglob",
        CONDA,
        True,
    ),
    "a plain variable of the script": (
        "export PYTHONPATH=b:$PYTHONPATH",
        f"PYTHONPATH=a; NNODES=2; {ACTIVATE}; echo $PYTHONPATH $((NNODES * 2))",
        True,
    ),
    "no arguments": ("export X=$#", f"{ACTIVATE}; printenv X", True),
    "a hook": (
        "conda() { if [ $1 = activate ]; then export X=$Y; else echo export Y=2; fi; }",
        'source etc/conda.sh; eval "$(conda shell.bash hook)"; conda activate a; printenv X',
        False,
    ),
    "pipefail": ("false | true", f"set -eo pipefail; {ACTIVATE}; echo on", True),
    "a plain variable that is read": ("Z=6", f"{ACTIVATE}; echo $Z; export Z; printenv Z", False),
    "a function for a program": ("id() { echo own; }", f"{ACTIVATE}; id", False),
    "an option": ("set -e", f"{ACTIVATE}; false; echo on", False),
    "a profile": ("P=1", "#!/bin/bash -l\necho $P", True),
    "no logout": ("export X=1", "#!/bin/bash -l\nmodule() { :; }; printenv X", True),
}


@pytest.mark.parametrize("name", CASES)
def test_same_as_bash(name, tmp_path):
    loader, script, is_short = CASES[name]
    for path in "venv/bin/activate", "etc/conda.sh", ".bash_profile":
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(loader + "\n")
    (tmp_path / ".bash_logout").write_text("echo logged out\n")
    job = tmp_path / "job.sh"
    job.write_text(script + "\n" if script.startswith("#!") else f"#!/bin/bash\n{script}\n")
    job.chmod(0o755)
    with pytest.raises(SystemExit, match="0"):
        main([str(job)])
    assert ("def load_environment" in (tmp_path / "job.py").read_text()) == is_short
    found = finish([PYTHON, "job.py"], tmp_path, HOME=str(tmp_path))
    expected = finish(["./job.sh"], tmp_path, HOME=str(tmp_path))
    assert (found.returncode, found.stdout) == (expected.returncode, expected.stdout), found.stderr
