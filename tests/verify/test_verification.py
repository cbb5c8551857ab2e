import pickle
from pathlib import Path

import pytest

from transpile.cli.app import main
from transpile.model.index.script_index import ScriptIndex
from transpile.syntax.parser import parse_text
from transpile.verify import sandbox
from transpile.verify.results import Verdict
from transpile.verify.usage_examples import parsed_options

FIXTURES = Path(__file__).parents[2] / "fixtures"


def command(capfd, *words):
    with pytest.raises(SystemExit) as stop:
        main(["verify", *map(str, words)])
    return stop.value.code, *capfd.readouterr()


def test_the_expected_outputs_are_the_same(sandboxed, capfd):
    status, out, _ = command(capfd, FIXTURES / "scripts", FIXTURES / "expected/python")
    assert status == 0, out
    assert out.count("same: ") == len(list((FIXTURES / "scripts").iterdir()))


def test_time_chance_and_temporary_names_are_pinned(check):
    script = "train $(date +%F_%T) $RANDOM $(shuf -i 2000-9000 -n 1) $(mktemp -d) $$\n"
    result = check(script)
    assert (result.verdict, result.skipped) == (Verdict.SAME, ())
    assert pickle.loads(pickle.dumps(result)) == result


def test_without_a_launch_nothing_is_verified(check):
    assert check("echo hello\n", "print('hello')\n").verdict is Verdict.NOT_VERIFIED


def test_branches_are_accounted_for(check):
    script = 'if [ "$1" = a ]; then train a; fi\nif [ $(uname) = Plan9 ]; then train b; fi\n'
    script += "n=1\nif [ $n = 2 ]; then train c; fi\n"
    result = check(script, script, name="job.sh")
    assert [branch.line for branch in result.reached] == [1]
    assert [branch.line for branch in result.not_reached] == [2]
    assert [branch.line for branch in result.ruled_out] == [4]


def test_examples_and_given_inputs_are_tried(check):
    script = "# Usage: N=4 bash job.sh 7B 'a b'\ntrain $N \"$@\"\n"
    result = check(script, script, name="job.sh", args=["mine"], env={"N": "9"})
    tried = [(scenario.args, scenario.env) for scenario in result.scenarios]
    assert (("7B", "a b"), {"N": "4"}) in tried
    assert (("mine",), {"N": "9"}) in tried


def test_real_sourced_files_are_read(check, tmp_path):
    (tmp_path / "site.sh").write_text("NODES=64\n")
    result = check("source ./site.sh\ntrain $NODES\n", "train 64\n", name="job.sh")
    assert {one.scenario.name for one in result.differences} <= {"defaults overridden"}
    assert result.launches


def test_a_difference_is_shown_with_its_inputs_and_without_secrets(sandboxed, capfd, tmp_path):
    script = 'export API_TOKEN=hunter2abc\n[ "$1" = big ] && n=48\ntrain --layers $n\n'
    (tmp_path / "a.sh").write_text(script)
    (tmp_path / "b.sh").write_text(script.replace("48", "84").replace("abc", "xyz"))
    status, out, _ = command(capfd, tmp_path / "a.sh", tmp_path / "b.sh")
    assert status == 1
    assert all(
        text in out for text in ("SCRIPT big", "- --layers 48", "+ --layers 84", "API_TOKEN")
    )
    assert "hunter2" not in out


def test_a_missing_file_is_not_verified(sandboxed, capfd, tmp_path):
    status, out, _ = command(capfd, FIXTURES / "scripts/evaluate.sh", tmp_path / "none.py")
    assert status == 1
    assert "not verified" in out and "none.py" in out


def test_without_bubblewrap_it_refuses(capfd, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    sandbox.require.cache_clear()
    status, out, err = command(capfd, FIXTURES / "scripts", FIXTURES / "expected/python")
    assert (status, out) == (1, "")
    assert "apt install bubblewrap" in err


def test_the_pid_of_a_background_job_may_differ(check):
    assert check("monitor &\nwait\nreport $!\n").verdict is Verdict.SAME


def test_a_started_script_is_recorded_whatever_its_options(check):
    script = "bash other.sh -c config.yaml\n"
    assert check(script, script, name="job.sh").launches


def test_comments_do_not_change_which_options_are_tried():
    text = """while [ $# -gt 0 ]  # no getopts here
    do case $1 in
      --fast) # unlike --lr, it has no $2
        FAST=1 ;;
      --lr) LR=$2; shift ;;
      --name) shift; NAME=$1 ;;
      x) X=1 ;;
    esac; shift; done
    """
    found = parsed_options(ScriptIndex(parse_text(text)))
    assert found == [("--fast",), ("--lr", "12"), ("--name", "13")]
