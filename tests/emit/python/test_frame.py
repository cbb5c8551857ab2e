"""A launcher that another Python program imports, and the frame around its main."""

import subprocess

import pytest

from tests.emit.python.runtime.launchers import PYTHON, finish

CALLER = """
import os, signal, sys
sys.path.insert(0, "jobs")
import job

def state():
    handlers = [signal.getsignal(number) for number in range(1, 32)]
    return dict(os.environ), os.getcwd(), handlers, sys.stdout, os.fstat(1).st_ino

for rate in "1", "2":
    os.environ["LR"] = rate
    before = state()
    print("status", job.main(["a"]), state() == before, flush=True)
"""


@pytest.fixture
def write_job(convert, tmp_path):
    def write(script):
        (tmp_path / "jobs").mkdir()
        (tmp_path / "jobs/job.py").write_text(convert(script).code)

    return write


@pytest.mark.parametrize(
    ("script", "first_run"),
    [
        ("export OUT=${OUT:-lr$LR}; cd /usr; printenv OUT; exit 3", "lr1\nstatus 3"),
        ("shift; echo $#; set -e; false; echo no", "0\nstatus 1"),
        ("false; echo on; set -e", "on\nstatus 0"),
        ("trap 'echo end' EXIT; trap '' USR1; true & wait", "end\nstatus 0"),
        ("exec > log; echo hidden", "status 0"),
        ("exec sh -c 'exit 4'", "status 4"),
        ('basename "$(cd "$(dirname "$0")" && pwd)"', "jobs\nstatus 0"),
    ],
)
def test_two_calls_are_independent(script, first_run, write_job, tmp_path):
    write_job(script)
    done = finish([PYTHON, "-c", CALLER], tmp_path)
    expected = f"{first_run} True\n"
    assert done.stdout == expected + expected.replace("lr1", "lr2"), done.stderr


def test_an_imported_dry_run_starts_nothing(write_job, tmp_path):
    write_job("touch $LR; truncate -s 1 made")
    done = finish([PYTHON, "-c", CALLER], tmp_path, LAUNCH_DRY_RUN="1")
    assert done.stdout.count("truncate -s 1 made\n") == 2
    assert [path.name for path in tmp_path.iterdir()] == ["jobs"]


def test_a_dry_run_prints_valid_shell_without_secrets(write_job, tmp_path):
    write_job(
        """echo "it's starting"; API_TOKEN=abcdef123; export DB_PASSWORD='two words'
        wandb login $API_TOKEN; upload "$API_TOKEN" "$(nodes)"
        srun bash -c "train --hf-token xyz987 && echo done" 2>&1 | tee log"""
    )
    shown = finish([PYTHON, "jobs/job.py"], tmp_path, LAUNCH_DRY_RUN="1").stdout
    assert subprocess.run(["bash", "-n"], input=shown, text=True).returncode == 0
    assert shown.replace("DB_PASSWORD=*** ", "").splitlines() == [
        "wandb login ***",
        "upload *** '<output of nodes>'",
        "srun bash -c 'train --hf-token *** && echo done'",
        "tee log",
    ]


def test_a_dry_run_masks_the_names_that_hold_a_secret_and_no_others(write_job, tmp_path):
    write_job(
        """MINE=madeup01; swanlab login -k madeup02; docker login -u me -p madeup03 registry
        GH_PAT=madeup04 train --token $MINE --again $MINE +hub.upload_key=madeup05madeup \\
            --json '{"api_key": "madeup06"}' --input-key text --stop_token 151645 --key "$1" """
    )
    shown = finish([PYTHON, "jobs/job.py"], tmp_path, "x", LAUNCH_DRY_RUN="1").stdout
    assert shown.splitlines() == [
        "swanlab login -k ***",
        "docker login -u me -p *** registry",
        "GH_PAT=*** train --token *** --again *** +hub.upload_key=***"
        """ --json '{"api_key": "***"}' --input-key text --stop_token 151645 --key x""",
    ]


def test_help_alone_prints_the_usage(write_job, tmp_path):
    write_job('echo ran "$1"')
    assert "Arguments:" in finish([PYTHON, "jobs/job.py"], tmp_path, "--help").stdout
    assert finish([PYTHON, "jobs/job.py"], tmp_path, "--help", "x").stdout == "ran --help\n"


def test_closed_output_ends_quietly(write_job, tmp_path):
    write_job("while true; do echo y; done")
    piped = ["bash", "-c", '"$@" | head -1; echo ${PIPESTATUS[0]}', "-", PYTHON, "jobs/job.py"]
    done = finish(piped, tmp_path)
    assert (done.stdout, done.stderr) == ("y\n141\n", "")


def test_a_wait_with_no_job_costs_nothing(convert):
    assert convert("train; wait").used == convert("train; true").used


@pytest.mark.parametrize(
    "line", ["trap 'echo end' EXIT", "(cd x; train)", "exec 3>log", "source ./lib.sh"]
)
def test_a_note_names_the_line_that_brings_machinery(line, convert):
    notes = [one for one in convert(f"train\n{line}\ntrain").diagnostics if one.level == "note"]
    assert [one.line for one in notes if "longer helpers" in one.message] == [2]


def test_a_thread_can_call_main(write_job, tmp_path):
    write_job("sh -c 'exit 3'")
    caller = """import job, concurrent.futures
print(concurrent.futures.ThreadPoolExecutor().submit(job.main, []).result())"""
    assert finish([PYTHON, "-c", caller], tmp_path / "jobs").stdout == "3\n"


def test_a_dry_run_shows_subshells_and_ends_a_monitor(write_job, tmp_path):
    write_job("(cd /; while true; do watch; sleep 5; done) &\n(cd /; train) | tee log; kill $!")
    shown = finish([PYTHON, "jobs/job.py"], tmp_path, LAUNCH_DRY_RUN="1").stdout
    assert [line.split()[-1] for line in shown.splitlines()] == [*["watch"] * 4, "train", "log"]


@pytest.mark.parametrize(
    "script",
    [
        "echo a >&2; exec sh -c 'echo b >&2'",
        "(cd /; echo a >&2) 2>f; cat f >&2; sh -c 'echo b >&2'",
        "x=$(sh -c 'echo b >&2' 2>/dev/stdout); cd /no 2>&-; printf 'a\\n%s\\n' $x >&2",
    ],
)
def test_errors_keep_their_order(script, write_job, tmp_path):
    write_job(script)
    assert finish([PYTHON, "jobs/job.py"], tmp_path).stderr == "a\nb\n"


def test_a_subshell_knows_the_last_job(assert_same):
    assert_same('true & job=$!; (cd /; [ "$!" = "$job" ] && echo same); wait')


def test_an_echoed_placeholder_hides_secrets(write_job, tmp_path):
    write_job('f() { cd /; ask --password b2cret; }; echo "$(ask --token s3cret) $(f)"')
    shown = finish([PYTHON, "jobs/job.py"], tmp_path, LAUNCH_DRY_RUN="1").stderr
    assert shown == "<output of ask --token ***> <output of ask --password ***>\n"
