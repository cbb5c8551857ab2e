import json
import re

import pytest

from transpile.cli.app import main

SCRIPT = """\
#!/bin/bash
SIZE=$1
NODES=${NODES:-2}
module load cuda
export NCCL_DEBUG=WARN
case $SIZE in
    7B | 8B) LAYERS=32 ;;
    13B) LAYERS=40; export BIG=1 ;;
    *) exit 1 ;;
esac
LR=3e-4
torchrun --nnodes $NODES --nproc_per_node 8 --node_rank $RANK train.py --layers $LAYERS --lr $LR
"""


@pytest.fixture
def inspect(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run(text, *options, status=0):
        if text is not None:
            (tmp_path / "run.sh").write_text(text)
        with pytest.raises(SystemExit) as stop:
            main(["inspect", "run.sh", *options])
        out, err = capfd.readouterr()
        assert stop.value.code == status, err
        return err if status else out

    return run


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_summary(inspect):
    shown = lines(inspect(SCRIPT))
    assert shown[0].startswith("run.sh runs once per node")
    for line in (
        "$1 SIZE tested against 7B, 8B, 13B",
        "NODES default 2",
        "module load cuda line 4",
        "2 nodes x 8 processes = 16 ranks",
        "NCCL_DEBUG=WARN",
        'BIG=1 if $1 is "13B"',
        '--layers 40 if $1 is "13B"',
        'Only if $1 is "7B", "8B" or "13B"',
        "--lr 3e-4 from LR (line 11)",
    ):
        assert line in shown


def test_arguments_and_variables_settle_the_branches(inspect):
    shown = inspect(SCRIPT, "--env", "NODES=4", "--env", "RANK=1", "--", "13B", "--other")
    assert {"4 nodes x 8 processes = 32 ranks", "node rank: 1", "BIG=1"} <= set(lines(shown))
    assert "--layers 32" not in shown


def test_json(inspect):
    data = json.loads(inspect(SCRIPT, "--format", "json", "--", "7B"))
    assert data["schema_version"] == 1
    (launch,) = data["launches"]
    assert launch["launcher"] == "torchrun"
    assert launch["topology"]["world_size"]["text"] == "16"
    (stage,) = launch["stages"]
    assert stage["argv"][-4:] == ["--layers", "32", "--lr", "3e-4"]
    assert stage["program"]["options"][1]["values"] == [
        {
            "text": "3e-4",
            "known": True,
            "variables": ["LR"],
            "set_at": [{"path": "run.sh", "line": 11, "column": 4}],
        }
    ]


def test_rival_branches_are_one_launch_and_repeats_show_their_differences(inspect):
    options = "--a 1 --b 2 --c 3 --d 4"
    rivals = f'if [ "$1" = x ]; then python t.py {options} --x; else python t.py {options}; fi'
    assert '--x if $1 is "x"' in lines(inspect(rivals))
    shown = lines(inspect(f"for s in 1 2; do python t.py {options} --seed $s; done"))
    assert shown[-3:] == ["Like launch 1, except", "- --seed 1", "+ --seed 2"]


def test_a_condition_excludes_paths_that_never_asked_it(inspect):
    text = "case $1 in a|b) N=1;; c) N=2;; *) N=3;; esac; python t.py --n $N"
    assert lines(inspect(text))[-3:] == [
        '--n 1 if $1 is "a" or "b"',
        '--n 2 if $1 is "c"',
        '--n 3 unless $1 is "a", "b" or "c"',
    ]


def test_many_independent_branches_each_get_their_own_condition(inspect):
    branches = "".join(f'if [ "$V{n}" = y ]; then A="$A --f{n}"; fi\n' for n in range(12))
    shown = lines(inspect(f"A=\n{branches}python t.py $A"))
    for n in range(12):
        assert f'--f{n} if $V{n} is "y"' in shown


@pytest.mark.parametrize("output_format", ["text", "json"])
def test_secrets_are_masked_wherever_they_end_up(inspect, output_format):
    text = """\
#SBATCH --export=ALL,API_KEY=madeup01
export HF_TOKEN=madeup02
PASSWORD=${1:-madeup03}
export URL=https://me:madeup04@example.invalid
LOGIN=madeup05
wandb login $LOGIN
PLAIN=madeup06
export WANDB_API_KEY=$PLAIN
[ "$MY_TOKEN" = madeup07 ] && export CHECKED=1
mpiexec -genv A_TOKEN madeup08 python t.py --auth $HF_TOKEN --p=$PASSWORD --who $LOGIN $PLAIN \\
    --api-key madeup09 --token md10 +wandb.api_key=madeup11 --given $GIVEN_TOKEN \\
    --json '{"env": {"X_TOKEN": "madeup13"}}' --max-tokens 4096
"""
    shown = inspect(text, "--format", output_format, "--env", "GIVEN_TOKEN=madeup12")
    assert re.findall(r"madeup\d+|md10", shown) == []
    assert "4096" in shown


def test_nothing_is_run(inspect, tmp_path):
    assert "No launch found. It starts: touch." in inspect("touch a; x=$(touch b)")
    assert [path.name for path in tmp_path.iterdir()] == ["run.sh"]


def test_control_characters_are_spelled_out(inspect):
    assert "\x1b" not in inspect("python t.py --title $'\\e[2J'")


def test_errors(inspect, tmp_path):
    assert inspect(None, status=1) == "run.sh: error: no such file\n"
    assert re.match(r"run.sh:1:\d+: error", inspect("fi\n", status=1))
    assert "NAME=VALUE" in inspect("true", "--env", "A", status=2)
    (tmp_path / "site.toml").write_text("format = 2")
    assert inspect("true", "--rules", ".", status=2).startswith("site.toml: error: format:")


def test_counts_from_files(inspect, tmp_path):
    (tmp_path / "hosts").write_text("# ours\na slots=4\nb slots=4\n")
    (tmp_path / "ds.json").write_text('{\n"train_batch_size": 64}')
    script = "deepspeed --hostfile hosts train.py --deepspeed_config ds.json\n"
    shown = lines(inspect(script))
    assert "2 nodes x 4 processes = 8 ranks from hosts:2" in shown
    assert "train_batch_size: 64 from ds.json:2" in shown
    (launch,) = json.loads(inspect(script, "--format", "json"))["launches"]
    assert "nodes" not in launch["topology"]
    assert launch["full_topology"]["nodes"]["file"] == {"path": "hosts", "line": 2}
    assert launch["settings"][1]["batch_sizes"]["train_batch_size"]["text"] == "64"


def test_a_test_that_changes_nothing_is_no_condition(inspect):
    text = """\
if [ "$MODE" = a ]; then echo a; elif [ "$MODE" = b ]; then echo b; else echo c; fi
[ "$TP" = 1 ] && export SINGLE=1
python t.py --tp $TP
"""
    shown = lines(inspect(text))
    assert shown[-4:] == ['SINGLE=1 if $TP is "1"', "Command", "python t.py", "--tp $TP"]
    launches = json.loads(inspect(text, "--format", "json"))["launches"]
    assert sorted(one["when"] for one in launches) == [[['$TP is "1"']], [['$TP is not "1"']]]


def test_an_option_loop_is_named_and_later_tests_are_of_its_variables(inspect):
    text = """\
LR=1e-4 MODE=plain
while [ $# -gt 0 ]; do
    case $1 in --lr) LR=$2; shift;; --mode) MODE=$2; shift;; esac; shift
done
[ "$MODE" = fast ] && export FAST=1
python t.py --lr $LR
"""
    shown = lines(inspect(text))
    assert 'FAST=1 if $MODE is "fast"' in shown
    assert sorted(shown[-2:]) == [
        "--lr $LR depending on the loop on line 2",
        "--lr 1e-4 depending on the loop on line 2",
    ]


def test_a_name_made_of_many_settings_is_one_row(inspect):
    settings = "".join(f'S{n}=a; [ "$V{n}" = y ] && S{n}=b\n' for n in range(5))
    shown = lines(inspect(settings + "python t.py --save out/$S0-$S1-$S2-$S3-$S4"))
    assert shown[-2] == "python t.py" and shown[-1].startswith("--save out/$S0-$S1-$S2-$S3-$S4")


def test_a_batch_size_in_a_written_file_has_the_condition_of_its_variable(inspect):
    others = "".join(f'[ "$V{n}" = y ] && export E{n}=1\n' for n in range(8))
    text = f"""{others}B=8; [ "$1" = big ] && B=64
cat > ds.json <<END
{{"train_batch_size": $B}}
END
deepspeed t.py --deepspeed_config ds.json
"""
    assert 'train_batch_size: 64 if $1 is "big"' in lines(inspect(text))


def test_a_started_script_reads_the_known_arguments(inspect, tmp_path):
    loop = "for p in $*; do [[ $p == --data=* ]] && D=${p#*=}; done"
    (tmp_path / "c.sh").write_text(f"{loop}\npython t.py --data $D\n")
    shown = lines(inspect('mpirun -np 8 bash -c "bash c.sh $(hostname) --data=/d"'))
    assert shown[-1].startswith("--data /d from D")


def test_plain_python_in_a_batch_script(inspect):
    text = "#SBATCH --nodes=2 --ntasks-per-node=4\npython prepare.py\n"
    assert "1 process, on the first node" in lines(inspect(text))
    (launch,) = json.loads(inspect(text, "--format", "json"))["launches"]
    assert launch["full_topology"]["world_size"]["text"] == "1"


def test_a_long_table_keeps_its_conditions(inspect):
    arms = "".join(f"m{n}) A=(--l{n} {n});;\n" for n in range(140))
    shown = lines(inspect(f'A=()\ncase $1 in\n{arms}esac\npython t.py "${{A[@]}}"'))
    assert '--l139 139 if $1 is "m139"' in shown


def test_a_condition_that_a_later_one_implies_is_left_out(inspect):
    text = 'case $1 in a|b|c) ;; *) exit;; esac\n[ "$1" = a ] && python t.py'
    assert 'Only if $1 is "a"' in lines(inspect(text))


def test_a_value_that_a_check_rules_out_is_not_shown(inspect):
    text = """\
N=
while [ "$1" != "" ]; do case $1 in -n) shift; N=$1;; esac; shift; done
[ -z "$N" ] && exit 1
command="mpirun -np $N python t.py"
$command
"""
    assert [line for line in lines(inspect(text)) if line.startswith("-np")] == ["-np $N from N"]
