"""Faults that no ordinary run shows: each needs a missing file, an input, a failure or a signal."""

import pytest

from transpile import api
from transpile.cli.app import main
from transpile.verify import sandbox
from transpile.verify.result_text import describe
from transpile.verify.results import Verdict

STEPS = "prepare || exit\nshard || exit\ntrain || exit\nreport"
FORWARDS = "trap 'kill -TERM $pid' USR1\ntrain &\npid=$!\nwait\nwait"
BRANCHES = "case $1 in a) prep a || exit;; \nb) prep b || exit;; esac\ntrain"

# The aspect, a script, and the edit that breaks it.
FAULTS = [
    ("file", "rm -rf /ckpt/a/cache\ntrain", "/cache", ""),
    ("file", "rm -f /ckpt/*.tmp\ntrain", ".tmp", ""),
    ("file", "rm -f /ckpt/old\ntrain", "-f", "-rf"),
    ("file", ": -rf /ckpt\ntrain", ":", "rm"),
    ("file", '[ "$1" = new ] && rm -f log\ntrain >> log', "rm -f", ":"),
    ("file", "mv /ckpt/last /ckpt/best\ntrain", "last", "first"),
    ("removal", "find /ckpt -name '*.tmp' -delete\ntrain", ".tmp", ".pt"),
    ("removal", "rm -rf /ckpt; train", "rm -rf /ckpt; train", "train; s=$?; rm -rf /ckpt; exit $s"),
    ("wrapper", "nohup train > log &", "nohup", ""),
    ("wrapper", "timeout -s KILL 2h train", "KILL", "INT"),
    ("wrapper", "timeout 2h env -i /usr/bin/train", "2h", "2m"),
    ("wrapper", "nice -n 5 setsid train", "5", "15"),
    ("wrapper", "setsid bash -c 'train'", "setsid", ""),
    ("wrapper", "stdbuf -o L train", "-o L", "-o 0"),
    ("wrapper", "exec train", "exec", ""),
    ("environment", "unset no_proxy\ntrain", "unset", ":"),
    ("environment", ": NCCL_DEBUG\ntrain", ":", "unset"),
    ("environment", "env -u DISPLAY train", "-u DISPLAY", ""),
    ("environment", 'for p in http ftp; do unset "${p}_proxy"; done\ntrain', " ftp", ""),
    ("environment", 'if [ "$1" = off ]; then export -n ADDR; fi\ntrain', "export -n", ":"),
    ("launch", STEPS, "train || exit", "train"),
    ("launch", "set -e\nfor n in 1 2; do prep $n; train; done", "train", "train || :"),
    ("launch", BRANCHES, "b || exit", "b"),
    ("launch", "set -e\nprep\ntrain $(mktemp)\nreport", "mktemp)", "mktemp) || :"),
    ("argv", "train $(nodes | sed -n 1p)", "1p", "'$p'"),
    ("argv", "train $(nodes | sort | head -1)", "sort", "cat"),
    ("argv", "train $(ip addr | grep inet | awk '{print $2}')", "$2", "$3"),
    ("argv", "train $(nodes | cut -d, -f1)", "-d,", "-d:"),
    ("argv", "train $(hostname -I | awk '{print $1}')", "$1", "$NF"),
    ("argv", "nodes > hosts\ntrain $(head -1 hosts)", "head", "tail"),
    ("argv", "h=$(nodes)\ntrain $h", "$h", '"$h"'),
    ("launch", "prep\ntrap 'requeue' SIGTERM INT\ntrain", " INT", ""),
    ("launch", ": 'requeue' 10\ntrain", ":", "trap"),
    ("status", "trap '' HUP\ntrain", "trap", ":"),
    ("signal", FORWARDS, "-TERM", "-HUP"),
    ("order", "exec > >(tee log)\nprep\ntrain", "prep\ntrain", "train\nprep"),
    ("order", "watch &\nprep\ntrain | tee log", "prep\ntrain | tee log", "train | tee log\nprep"),
    ("order", "a & wait; b & wait", "a & wait; b", "b & wait; a"),
    ("argv", '[ -z "$nodes" ] && nodes=1\ntrain $nodes', '[ -z "$nodes" ] &&', ""),
    ("argv", "if ((gpus > 8)); then gpus=8; fi\ntrain $gpus", "> 8", "> 9"),
    ("argv", 'extra+=" --a"\ntrain $extra', "+=", "="),
    ("argv", "train ${SEED-1}", "-1", ":-1"),
]
SCRIPTS = sorted({fault[1] for fault in FAULTS})


@pytest.mark.parametrize(("aspect", "script", "old", "new"), FAULTS)
def test_the_fault_is_found(check, aspect, script, old, new):
    result = check(script + "\n", script.replace(old, new) + "\n", name="job.sh")
    assert aspect in {difference.aspect for difference in result.differences}


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_unbroken_script_is_the_same(check, script):
    assert check(script + "\n", script + "\n", name="job.sh").verdict is Verdict.SAME


@pytest.mark.parametrize(
    "script",
    [
        FORWARDS,
        "trap requeue INT\nunset no_proxy\nrm -rf /ckpt/tmp\nnohup timeout 1h train",
        "n=1\n[ $n = 1 ] && train --out=$(folder)/a",
    ],
)
def test_a_right_launcher_is_the_same(check, script):
    result = check(script + "\n")
    assert result.verdict is Verdict.SAME, describe(result)


@pytest.mark.parametrize(("path", "verdict"), [("/a/b", Verdict.SAME), ("/a", Verdict.DIFFERS)])
def test_python_may_remove_a_folder_by_itself(check, path, verdict):
    launcher = f"import shutil, subprocess\nshutil.rmtree({path!r}, ignore_errors=True)\n"
    launcher += "raise SystemExit(subprocess.call(['train']))\n"
    assert check("rm -rf /a/b\ntrain\n", launcher).verdict is verdict


def test_inputs_that_a_sourced_file_tests_are_tried(check, tmp_path):
    (tmp_path / "site.sh").write_text('if [ "$site" = lab ]; then site=a; else site=b; fi\n')
    script = f"source $(echo {tmp_path} | cat)/site.sh\ntrain $site\n"
    result = check(script, "train b\n", name="job.sh")
    assert {"site": "lab"} in [difference.scenario.env for difference in result.differences]


def test_the_runs_are_bounded_and_the_rest_is_named(check):
    script = "".join(f"step{number}\n" for number in range(30))
    result = check(script, script, name="job.sh")
    assert len(result.scenarios) < 25
    assert "only the first 16 runs" in describe(result)[-1]


def test_a_cut_list_says_so(check):
    exports = "".join(f"export V{number}=1\n" for number in range(9))
    script = f"{exports}train {' '.join(f'--n{number}' for number in range(20))}\n"
    result = check(script, "train\n", name="job.sh")
    text = "\n".join(describe(result))
    assert "and 15 more changed lines" in text
    assert f"and {len(result.differences) - 6} more differences (4 of a kind not shown)" in text


def test_a_python_that_cannot_start_verifies_nothing(check, monkeypatch):
    monkeypatch.setattr(sandbox, "python", lambda: "/opt/modules/python3")
    result = check("train\n", "import os\nos.execvp('train', ['train'])\n")
    assert (result.verdict, result.differences) == (Verdict.NOT_VERIFIED, ())
    assert "does not start in the sandbox" in result.reason
    assert "/opt/modules/python3" in result.reason


def test_the_users_packs_are_used(sandboxed, tmp_path):
    """A pack's variable comes from the caller, so assigning to it has to reach the program."""
    packs, script, other = tmp_path / "packs", tmp_path / "a.sh", tmp_path / "b.sh"
    packs.mkdir()
    (packs / "site.toml").write_text('format = 1\n[environment.site]\nvariables = ["QUEUE"]\n')
    script.write_text('QUEUE=a\n[ -n "$QUEUE" ] && train\n')
    other.write_text("train\n")
    assert api.verify(script, other)[0].verdict is Verdict.SAME
    with pytest.raises(SystemExit) as stop:
        main(["verify", str(script), str(other), "--rules", str(packs)])
    assert stop.value.code == 1
