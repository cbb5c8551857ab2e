"""What owners do on purpose is a hint, unless the script relies on it."""

import os

import pytest

from transpile import api

FORGETS_CORPUS = "RATE=1\nSEED=2\npython3 fit.py --rate $RATE --seed $SEED --data $CORPUS\n"
ON_TWO_NODES = "torchrun --nnodes 2 --node_rank ${RANK:-0} --master_addr $HOST fit.py"


def severities(script, rule):
    (linted,) = api.lint(script, select=[rule])
    return [report.severity for report in linted.reports]


@pytest.mark.parametrize(
    ("rule", "hint", "warning"),
    [
        (
            "tee-hides-exit-status",
            "set -e\npython3 fit.py | tee log\necho done",
            "set -e\npython3 fit.py | tee log\npython3 score.py",
        ),
        (
            "bare-wait-hides-failure",
            "python3 fit.py &\nwait\npython3 score.py",
            "set -e\npython3 fit.py &\nwait\npython3 score.py",
        ),
        (
            "unquoted-forwarded-args",
            "set -eu\npython3 fit.py optim.lr=1 $@",
            "set -eu\npython3 fit.py --lr 1 $@",
        ),
        (
            "set-on-some-branches",
            "case $1 in a) N=1 ;; b) N=2 ;; esac\npython3 fit.py --n $N",
            "case $1 in a) N=1 ;; b) M=2 ;; *) N=3 ;; esac\npython3 fit.py --n $N",
        ),
        (
            "secret-on-command-line",
            "python3 fit.py --api_key $SERVICE_API_KEY",
            "python3 fit.py --api_key $SERVICE_API_KEY --report_to wandb",
        ),
        (
            "loopback-master-multinode",
            f"# Change this on each node\nHOST=localhost\n{ON_TWO_NODES}",
            f"# The first node\nHOST=localhost\n{ON_TWO_NODES}",
        ),
        (
            "env-not-exported",
            "PYTHONPATH=src\npython3 fit.py",
            "WANDB_MODE=offline\npython3 fit.py",
        ),
        (
            "sbatch-log-dir-made-too-late",
            "#!/bin/bash\n#SBATCH -o /logs/%j.out\nmkdir -p /logs",
            "#!/bin/bash\n#SBATCH -o logs/%j.out\nmkdir -p logs",
        ),
        ("duplicate-flag", "python3 fit.py a.b=True a.b=true", "python3 fit.py a.b=True a.b=false"),
        ("duplicate-flag", "python3 fit.py --n 4 --n -1", "python3 fit.py --n 4 --n 8"),
        (
            "duplicate-flag",
            "LR=2\npython3 fit.py --lr 1 --lr $LR",
            "LR=2\npython3 fit.py --lr $LR --lr 1",
        ),
        (
            "duplicate-flag",
            'COMMON="--lr 1"\npython3 fit.py $COMMON --lr 2',
            'COMMON="--lr 1 --lr 2"\npython3 fit.py $COMMON',
        ),
        (
            "unused-option-group",
            'MORE="--overlap"\npython3 fit.py',
            'MORE="--save out"\npython3 fit.py',
        ),
        ("unused-setting", "LR=1\nOLD=1\npython3 fit.py --lr 2", "LR=1\npython3 fit.py --lr 2"),
        (
            "used-before-set",
            "OLD=$ROOT/a\nROOT=/data\npython3 fit.py $ROOT",
            "OLD=$(ls $ROOT/a)\nROOT=/data\npython3 fit.py $ROOT",
        ),
        (
            "rank-without-branch",
            "case $LOCAL_RANK in 0) python3 a.py ;; 1) python3 b.py ;; esac",
            "case $LOCAL_RANK in 0) python3 a.py ;; 2) python3 b.py ;; esac",
        ),
        (
            "nounset-vendor-env",
            "set -u\nsource /opt/dtk/env.sh\necho ready",
            "set -u\nsource /opt/dtk/env.sh\npython3 fit.py",
        ),
        (
            "conda-activate-without-hook",
            "prepare() { conda activate fit; }\nprepare",
            "conda activate fit\npython3 fit.py",
        ),
        (
            "quotes-in-option-string",
            "MORE=\"--split '9,1'\"\npython3 fit.py $MORE",
            "MORE=\"--data 'a.json'\"\npython3 fit.py $MORE",
        ),
        ("undefined-variable", "python3 fit.py --data $CORPUS", FORGETS_CORPUS),
        ("unused-setting", "A=$1\nB=$2\npython3 fit.py $B", "A=$1\nB=$2\npython3 fit.py $A"),
    ],
)
def test_hint_or_warning(rule, hint, warning):
    assert severities(hint.encode(), rule) == ["hint"]
    assert severities(warning.encode(), rule) == ["warning"]


@pytest.mark.parametrize(
    ("rule", "script", "expected"),
    [
        ("bad-substitution", "A=(${(s:,:)1})\nN=${#A[@]}\necho $N\npython3 fit.py", ["hint"]),
        ("bad-substitution", "A=(${(s:,:)1})\nN=${#A[@]}\npython3 fit.py $N", ["error"]),
        ("bad-substitution", "set -e\nA=(${(s:,:)1})\npython3 fit.py", ["error"]),
        ("malformed-test", "[ -z $1] && exit", ["warning"]),
        ("malformed-test", "[ -f $1] && exit", ["error"]),
        ("comment-after-backslash", "python3 fit.py \\ # a\n  -b \\ # b\n  -c", ["error"]),
        ("comment-after-backslash", "A=(\n  -a \\ # a\n  -b \\ # b\n)", ["warning"]),
        ("undefined-variable", "python3 fit.py $pwd/data", ["warning"]),
    ],
)
def test_severity_follows_the_harm(rule, script, expected):
    assert severities(script.encode(), rule) == expected


def test_the_first_of_several_unclosed_braces_is_reported():
    (linted,) = api.lint(b"python3 ${ROOT/fit.py \\\n  --data ${ROOT/data\n")
    assert [report.place.line for report in linted.reports] == [1]


@pytest.mark.parametrize(
    ("name", "text", "severity"),
    [
        ("README.md", b"\xef\xbb\xbfexport CORPUS=/data\r\n\xff", "hint"),
        ("submit.sh", b"CORPUS=/data bash jobs/fit.sh\n", "hint"),
        ("other.sh", b"CORPUS=/data\n", "warning"),
    ],
)
def test_a_file_nearby_gives_the_variable(tmp_path, name, text, severity):
    (tmp_path / ".git").mkdir()
    (tmp_path / "jobs").mkdir()
    (tmp_path / name).write_bytes(text)
    os.mkfifo(tmp_path / "site.env")
    (script := tmp_path / "jobs/fit.sh").write_text(FORGETS_CORPUS)
    assert severities(script, "undefined-variable") == [severity]


def test_a_placeholder_hides_no_other_fault():
    (linted,) = api.lint(b"DATA=<data path>\nSTEPS=$( 100 - $1 )\n")
    assert [report.rule for report in linted.reports] == ["arithmetic-as-command"]
