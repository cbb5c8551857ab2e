"""What a job worked out once is the same on every node, when each node comes to run the script."""

import os
import re
import subprocess

import pytest

from transpile.diagnostics import ScriptError

HEADER = "#!/bin/bash\n#SBATCH -N 2\n"
NODE = "srun torchrun --nnodes 2 --rdzv_backend c10d"
FILLED_IN = {"HOST_OF_NODE_0": "first", "PORT": "7000", "VALUE": "5", "NODES": "2", "K": "0"}


@pytest.fixture
def on_two_nodes(tmp_path):
    """Follows the start command, and returns what torchrun is given: the same on both nodes."""
    tools = tmp_path / "bin"
    tools.mkdir()
    programs = dict.fromkeys(["hostname", "date", "shuf", "mktemp", "python", "ip"], "echo $WHERE")
    programs["torchrun"] = 'echo "$@" "$MASTER_ADDR" "$MASTER_PORT" "$RUN" "$PWD"'
    for name, text in programs.items():
        (tools / name).write_text(f"#!/bin/sh\n{text}\n")
        (tools / name).chmod(0o755)
    (tmp_path / "FILE").write_text("first\nsecond\n")

    def run(ported):
        (tmp_path / "job.sh").write_text(ported.text)
        start = re.sub(r"(?<==)\w+", lambda found: FILLED_IN.get(found[0], found[0]), ported.start)
        given = [
            subprocess.run(
                ["bash", "-c", start],
                cwd=tmp_path,
                env={"PATH": f"{tools}:{os.environ['PATH']}", "WHERE": host, "HOSTNAME": host},
                capture_output=True,
                text=True,
            )
            for host in ("a", "b")
        ]
        assert [(one.returncode, one.stderr) for one in given] == [(0, "")] * 2
        assert given[0].stdout == given[1].stdout
        return given[0].stdout

    return run


@pytest.mark.parametrize(
    "finding",
    [
        "H=$(hostname)",
        "H=`hostname -i | awk '{print $1}'`",
        "H=$HOSTNAME",
        "H=${H:-$(hostname)}",
        'A=$(hostname); B="$A"; H=$(echo "$B" | cut -d. -f1)',
        "HOSTNAME=$(hostname)\nH=$HOSTNAME",
        "me() { ip route get 1 | cut -f7; }\nH=$(me)",
        "H=$(python find_master.py)",
        "H=$(scontrol show hostnames $SLURM_JOB_NODELIST | head -n 1)",
        "ALL=($(scontrol show hostnames))\nH=${ALL[0]}",
        'ALL=$(scontrol show hostname "$SLURM_NODELIST")\nH=$(echo "$ALL" | head -1)',
        'ALL=($(scontrol show hostnames))\nH=$(srun -N1 -n1 -w "$ALL" hostname --ip-address)',
        "mapfile -t ALL < <(scontrol show hostnames)\nH=${ALL[0]}",
    ],
)
def test_the_nodes_meet_at_one_address(port, on_two_nodes, finding):
    ported = port(f'{HEADER}{finding}\n{NODE} --rdzv_endpoint "$H:1" t.py\n', "torchrun")
    assert "--rdzv_endpoint first:1 " in on_two_nodes(ported)
    assert "SLURM" not in ported.start


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (f"{NODE} --rdzv_endpoint=a:$((RANDOM % 99 + 2000)) t.py", "a:7000 "),
        (f"B=10\nP=$((B + RANDOM))\n{NODE} --rdzv_endpoint=a:$P t.py", "a:"),
        (f"{NODE} --rdzv_id $RANDOM --rdzv_endpoint a:1 t.py --seed $$", "--seed 5 "),
        (f"OUT=out/$(date +%F)\n{NODE} --rdzv_endpoint a:1 t.py $OUT", " out/5 "),
        (f"export RUN=$(mktemp -d)\n{NODE} --rdzv_endpoint a:1 t.py", " 5 "),
        (f'X=1; [ "$(hostname)" = a ] && X=2\n{NODE} --rdzv_endpoint a:1 t.py $X', "t.py 1 "),
        ("export MASTER_PORT=$(shuf -i 1-9 -n 1)\nsrun python t.py", "--master_port 7000 "),
        ("MASTER_ADDR=$(hostname) MASTER_PORT=1 srun python t.py", "--master_addr first "),
        ("mpirun -np 4 -H a:2,b:2 -x MASTER_ADDR=$(hostname) python t.py", "--master_addr first "),
        ("H=$(hostname)\nmpiexec -n 4 -ppn 2 -genv MASTER_ADDR $H python t.py", "addr first "),
        ("srun python t.py --url tcp://$HOSTNAME:$RANDOM", "7000 t.py --url tcp://first:7000 "),
        ("C='srun python t.py $(date)'\neval $C", "t.py 5 "),
        ("srun bash -c 'torchrun --nnodes 2 t.py $(scontrol show hostname | head -1)'", "y first "),
        ("N=$SLURM_NNODES\nsrun torchrun --nnodes $N --rdzv_endpoint a:1 t.py", "--nnodes 2 "),
        ("srun torchrun --nnodes ${SLURM_JOB_NUM_NODES:-1} t.py", "--nnodes 2 "),
        ("N=$(scontrol show hostnames | wc -l)\nsrun torchrun --nnodes $N t.py", "--nnodes 2 "),
    ],
)
def test_every_node_gets_the_same(port, on_two_nodes, text, wanted):
    assert wanted in on_two_nodes(port(f"{HEADER}{text}\n", "torchrun"))


@pytest.mark.parametrize(
    "text",
    [
        f'{HEADER}echo "$(hostname)"\n{NODE} --rdzv_endpoint a:1 t.py',
        f"{HEADER}srun bash -c 'torchrun --nnodes 2 t.py --me $(hostname)'",
        "srun -N 1 -n 2 python t.py --host $(hostname)",
    ],
)
def test_other_values_stay(port, text):
    ported = port(text + "\n", "torchrun")
    assert "$(hostname)" in ported.text
    assert "worked out once" not in ported.text


def test_the_output_of_an_unknown_program_is_marked(port):
    assert "$(./newest.sh)" in port(f"{HEADER}srun python t.py $(./newest.sh)\n", "torchrun").todo


@pytest.mark.parametrize(
    "text",
    [
        "for lr in 1 2; do\n  srun python t.py --out $(date +%s)\ndone",
        "go() { srun python t.py --out $(date +%s); }\ngo\ngo",
        "printf -v T '%(%F)T' -1\nsrun python t.py $T",
        "C='srun python t.py $RANDOM'\neval $C",
        "source ./env.sh\nsrun python t.py",
    ],
)
def test_refused_where_no_input_can_stand_in(port, tmp_path, text):
    (tmp_path / "env.sh").write_text("export MASTER_ADDR=$(hostname)\n")
    with pytest.raises(ScriptError, match="each node would work out its own"):
        port(f"{HEADER}{text}\n", "torchrun")


def test_a_script_that_starts_the_ported_one(port, tmp_path):
    (tmp_path / "step.sh").write_text(f"{NODE} --rdzv_endpoint $HEAD:1 t.py\n")
    ported = port(f"{HEADER}export HEAD=$(hostname)\nbash step.sh\n", "torchrun", ["step.sh"])
    assert "export HEAD=${MASTER_ADDR:?}" in ported.text
    assert ported.start.startswith("MASTER_ADDR=HOST_OF_NODE_0 bash job.sh  # on each node")


def test_a_node_script_does_without_scontrol(port, on_two_nodes):
    text = (
        "H=$(scontrol show hostnames $SLURM_JOB_NODELIST | head -1)\n"
        "torchrun --nnodes $SLURM_NNODES --node_rank $SLURM_NODEID --master_addr $H t.py\n"
    )
    assert "--node_rank 0 --master_addr first " in on_two_nodes(port(text, "torchrun"))


def test_a_value_that_goes_through_a_file_is_marked(port):
    text = f"{HEADER}cat > cfg <<END\nmaster: $(hostname)\nEND\nsrun python t.py cfg\n"
    assert "$(hostname)" in port(text, "torchrun").todo


def test_a_nodes_own_name_in_a_script_that_now_runs_once(port):
    text = "torchrun --nnodes 2 --master_addr a t.py --log $HOSTNAME\n"
    assert "$HOSTNAME" in port(text, "srun").todo
