"""What a launcher port could get wrong without anybody noticing."""

import subprocess

import pytest

TWO_NODES = "torchrun --nnodes 2 --nproc_per_node 2 --node_rank $K --master_addr a t.py"


def output_of(text, *arguments, **variables):
    stand_ins = 'torchrun() { echo "$@"; }\nsrun() { echo "$@"; }\npython() { echo "$@"; }\n'
    command = ["/bin/bash", "-c", stand_ins + text, "job.sh", *arguments]
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("target", "wanted"), [("torchrun", "--nproc_per_node 2 "), ("srun", "--ntasks-per-node=2 ")]
)
def test_slots_are_a_limit_and_not_the_count(port, target, wanted):
    ported = port("G=${1:-8}\nmpirun -np $G -H localhost:8 python t.py\n", target)
    assert wanted in output_of(ported.text, "2")


def test_a_count_over_several_hosts_still_follows_its_input(port):
    ported = port("mpirun -np $1 -H a:8,b:8 python t.py\n", "torchrun")
    assert "--nproc_per_node 2 " in output_of(ported.text, "4", NODE_RANK="0", MASTER_ADDR="a")
    assert "evenly" in ported.todo


@pytest.mark.parametrize(
    ("text", "target", "wanted"),
    [
        ("while read lr; do\n  torchrun t.py $lr\ndone < rates", "mpirun", "loop's input"),
        ("cat rates | while read lr; do\n  torchrun t.py $lr\ndone", "srun", "loop's input"),
        (f"export $(cat .env)\n{TWO_NODES}", "mpirun", "those of `export $(cat .env)`"),
        (f"{TWO_NODES} --out o$K", "srun", "its use of $K"),
        ("torchrun --nnodes 2 --rdzv_endpoint a:1 t.py o$NODE_RANK", "srun", "of $NODE_RANK"),
        ("torchrun --nnodes 2 --rdzv_backend c10d --rdzv_endpoint a:1 t.py", "mpirun", "a must"),
        ("srun -N 2 -n 4 python t.py $SLURM_JOB_ID", "mpirun", "supply SLURM_JOB_ID"),
        ("srun -N 2 -n 4 python t.py --launcher slurm", "mpirun", "no node list"),
        ("srun -N 1 -n 1 python a.py\nsrun -N 2 -n 4 python t.py", "torchrun", "ran on one node"),
        ('MORE=${MORE:-""}\nsrun -N 1 -n 2 $MORE python t.py', "torchrun", "$MORE holds"),
        (
            'X=""\nif [ a = b ]; then X="-x A"; fi\nC="mpirun -np 2 $X python t.py"\neval $C',
            "srun",
            "$X holds",
        ),
    ],
)
def test_marked_for_a_person(port, text, target, wanted):
    assert wanted in port(text + "\n", target).todo


@pytest.mark.parametrize(
    "text",
    [
        "while read lr; do\n  torchrun t.py $lr < /dev/null\ndone < rates",
        'X=""\n[ -n "$1" ] && X="--rdzv_id 1"\ntorchrun $X --nproc_per_node 2 t.py',
        f"export A=$(cat a)\n{TWO_NODES}",
        'A="--nnodes 2 --node_rank $NODE_RANK"\nB="$A --master_addr a"\ntorchrun $B t.py',
    ],
)
def test_not_marked_without_cause(port, text):
    assert port(text + "\n", "mpirun").todo == ""


def test_a_profiler_still_finds_the_rank_in_its_file_name(port):
    text = "mpirun -np 2 nsys profile -o r%q{OMPI_COMM_WORLD_RANK} python t.py\n"
    assert "export OMPI_COMM_WORLD_RANK=$RANK" in port(text, "torchrun").text


def test_no_variable_is_copied_to_itself(port):
    text = (
        "RANK=$OMPI_COMM_WORLD_RANK\nexport LOCAL_RANK=${OMPI_COMM_WORLD_LOCAL_RANK}\n"
        "size=$OMPI_COMM_WORLD_SIZE\npython t.py $RANK $LOCAL_RANK $size\n"
    )
    ported = port(text, "torchrun").text
    assert "RANK=" not in ported
    assert output_of(ported, RANK="3", LOCAL_RANK="1", WORLD_SIZE="4") == "t.py 3 1 4\n"


def test_no_line_holds_a_backslash_alone(port):
    assert "\\" not in port("torchrun --nproc_per_node 2 \\\nt.py\n", "srun").text.splitlines()


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("python t.py > log$OMPI_COMM_WORLD_RANK", True),
        ("echo $OMPI_COMM_WORLD_RANK\npython t.py", True),
        ("r=$OMPI_COMM_WORLD_RANK\npython t.py --rank $r", False),
        ("export RANK=$OMPI_COMM_WORLD_RANK\npython t.py", False),
    ],
)
def test_a_program_that_finds_its_own_rank(port, text, marked):
    assert ("its global rank" in port(text + "\n", "srun").todo) is marked
