"""Each conversion has one fault, which must be found and named for what it is."""

from pathlib import Path

import pytest

from transpile.verify.results import Verdict
from transpile.verify.verification import verify

FIXTURES = Path(__file__).parents[2] / "fixtures"
TABLE = "case $1 in s) n=12;; m) n=24;; l) n=48;; *) exit 2;; esac\ntrain --layers $n"
OPTIONS = "while getopts 'n:v' o; do case $o in n) n=$OPTARG;; v) v=-v;; esac; done\ntrain $n $v"

# The aspect, a script, and the edit that breaks it.
SHELL_FAULTS = [
    ("argv", TABLE, "n=48", "n=84"),
    ("status", TABLE, "exit 2", "exit 1"),
    ("argv", OPTIONS, "v=-v", "v=-q"),
    ("argv", 'declare -A n=([a]=1 [b]=2 [c]=3)\ntrain "${n[$1]}"', "[c]=3", "[c]=4"),
    ("argv", 'if [ "$N" -gt 8 ]; then m=--big; fi\ntrain $m', "--big", "--huge"),
    ("argv", '[ "$FP8" = yes ] && m=--fp8\ntrain $m', "--fp8", "--fp16"),
    ("argv", "if [ -d saved ]; then m=--resume; fi\ntrain $m", "--resume", ""),
    ("argv", "train $EXTRA", "$EXTRA", '"$EXTRA"'),
    ("argv", 'train "$@"', '"$@"', "$@"),
    ("argv", "train $1 $2", "$1 $2", "$2 $1"),
    ("argv", "train ${LR:-1e-4}", "${LR:-1e-4}", "1e-4"),
    ("argv", "train $(date +%m%d)", "%m%d", "%d%m"),
    ("argv", "train $((RANDOM % 100 + 2000))", "2000", "3000"),
    ("argv", "train $(wc -l < /etc/site/hosts)", "-l", "-w"),
    ("argv", 'train "$(dirname "$0")"/a', '"$(dirname "$0")"', "."),
    ("environment", "export A=1\ntrain", "export ", ""),
    ("environment", "A=1 prepare\ntrain", "A=1 ", "export A=1; "),
    ("environment", "unset HOME\ntrain", "unset HOME", ""),
    ("environment", "source /opt/kit/env.sh\ntrain", "source", ":"),
    ("environment", "module load a\nmodule load b\ntrain", "load b", "load c"),
    ("folder", "cd /data/run\ntrain", "cd", ":"),
    ("stdin", "train <<< 'a: 1'", "1", "2"),
    ("descriptor", "train > log 2>&1", " 2>&1", ""),
    ("limit", "ulimit -n 300\ntrain", "300", "301"),
    ("umask", "umask 077\ntrain", "077", "027"),
    ("status", "train", "train", "train; exit 0"),
    ("status", "set -o pipefail\ntrain | tee log", "set -o pipefail", ""),
    ("launch", "set -e\nprepare\ntrain", "set -e", ""),
    ("launch", "train", "train", "other 2> /dev/null; train"),
    ("order", "prepare; train", "prepare; train", "train; prepare"),
    ("concurrency", "a & b & wait", "a & b", "a & wait; b"),
    ("stdout", "echo starting\ntrain", "starting", ""),
    ("file", "train >> log", ">>", ">"),
    ("file", "mkdir -p out\ntrain", "mkdir", ":"),
    ("file", "echo 1 > c.json\ntrain c.json\nrm c.json", "echo 1", "echo 2"),
    ("directives", "#SBATCH -N 2\ntrain", "#SBATCH", "# SBATCH"),
]
PYTHON_FAULTS = [
    ("environment", "Binding(device=3,", "Binding(device=2,"),
    ("argv", '"32-47"', '"32-48"'),
    ("environment", 'os.environ["OMP_NUM_THREADS"] =', "threads ="),
    ("argv", '"6.0e-4"', "6.0e-4"),
    ("argv", '"-u", ', '"-u", "", '),
    ("status", "return run(command)", "run(command)"),
    ("launch", "def main(", "def main(("),
]


@pytest.mark.parametrize(("aspect", "script", "old", "new"), SHELL_FAULTS)
def test_a_wrong_shell_script_is_caught(check, aspect, script, old, new):
    result = check(script + "\n", script.replace(old, new) + "\n", name="job.sh")
    assert result.verdict is Verdict.DIFFERS
    assert aspect in {difference.aspect for difference in result.differences}


@pytest.mark.parametrize("script", sorted({fault[1] for fault in SHELL_FAULTS}))
def test_the_unbroken_script_is_the_same(check, script):
    assert check(script + "\n", script + "\n", name="job.sh").verdict is Verdict.SAME


@pytest.mark.parametrize(("aspect", "old", "new"), PYTHON_FAULTS)
def test_a_wrong_launcher_is_caught(sandboxed, aspect, old, new):
    converted = FIXTURES / "expected/python/rank_binding.py"
    text = converted.read_text()
    assert old in text
    original = FIXTURES / "scripts/rank_binding.sh"
    result = verify(original, converted, converted_text=text.replace(old, new))
    assert aspect in {difference.aspect for difference in result.differences}
