"""Ports that keep srun or mpirun, or set a script's own switch, run on the simulated hosts."""

import pytest

from transpile import api
from transpile.cli.verify import format_verification
from transpile.driver.convert.output_verification import pairs_to_verify, verify_pair
from transpile.verify.results import Verdict

pytestmark = pytest.mark.usefixtures("sandboxed")

BATCH = "#SBATCH --nodes=2\n#SBATCH --ntasks-per-node=2\n#SBATCH --cpus-per-task=3\n"
MEET = "export MASTER_ADDR=a MASTER_PORT=6000\n"
MPI = "mpirun -np 4 -H a:2,b:2 -x MASTER_ADDR -x MASTER_PORT"


@pytest.fixture
def ported(tmp_path):
    def ported(scripts, **options):
        """The port of job.sh, and its verification."""
        program = "import torch\ntorch.distributed.init_process_group('gloo')\n"
        (tmp_path / "t.py").write_text(program)
        for name, text in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/bash\n{text}\n")
        how = api.Options(
            to="shell", clean=False, launcher="torchrun", folder=tmp_path / "out", **options
        )
        results = api.convert([tmp_path / name for name in scripts], how)
        assert not results[0].account.needs_a_person, results[0].code
        found = verify_pair((), pairs_to_verify(results)[0])
        print(results[0].code, format_verification(found))
        return results[0].code, found

    return ported


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (f"{BATCH}srun python t.py", "--ntasks-per-node=1 --cpus-per-task=6"),
        (f"{BATCH}srun --container-image=i.sqsh python t.py", "--container-image=i.sqsh"),
        (f"{BATCH}srun bash -c 'python t.py --rank $SLURM_PROCID'", "--rank $RANK"),
        (f'{BATCH}CMD="srun -l python t.py --x 1"\n$CMD', "export ON_EACH_NODE"),
        (f'{BATCH}CMD="python t.py"\neval "srun $CMD"', "export ON_EACH_NODE"),
        ("G=${G:-2}\nsrun -p a -N2 --ntasks-per-node $G python t.py", '--cpus-per-task="$G"'),
        ("srun -N1 -n2 -c 4 python t.py", "torchrun --standalone --nproc_per_node 2 t.py"),
        (f"{MEET}{MPI} python t.py", "-np 2 --map-by ppr:1:node --bind-to none"),
        (f'{MEET}CMD="{MPI} python t.py"\n$CMD', "-x ON_EACH_NODE"),
    ],
)
def test_the_starter_stays(ported, text, wanted):
    code, found = ported({"job.sh": text}, keep_starter=True)
    assert wanted in code and "torchrun" in code
    assert found.by_rank and found.verdict is Verdict.SAME


def test_only_the_old_torch_launcher_goes(ported):
    launch = "python -m torch.distributed.launch --use_env --nnodes 2 --master_addr simhost1"
    text = f"#SBATCH -N2\nsrun mkdir -p o\nsrun bash -c '{launch} --node_rank $SLURM_PROCID t.py'"
    code, found = ported({"job.sh": text}, keep_starter=True)
    assert "srun mkdir -p o\nsrun bash -c 'torchrun --nnodes 2" in code
    assert found.verdict is Verdict.SAME


def test_a_node_rank_that_its_owner_edits_is_compared_as_it_stands(ported):
    options = "--use_env --nnodes 2 --node_rank 0 --master_addr a"
    _, found = ported({"job.sh": f"python -m torch.distributed.launch {options} t.py"})
    assert found.verdict is Verdict.SAME and "fixes its node rank" in found.notes[0]


def test_inputs_that_give_no_nodes_show_no_difference(ported):
    counts = "ALL=${ALL:-4}\nEACH=${EACH:-2}\nNODES=$((ALL / EACH))\n"
    _, found = ported({"job.sh": f"{counts}srun --nodes=$NODES --ntasks=$ALL python t.py"})
    assert found.verdict is Verdict.SAME


DRIVER = """MODE=mpirun SETUP=
if [ $MODE = mpirun ]; then TASKS=4; else TASKS=1; fi
mpirun -np $TASKS --oversubscribe bash -c "source $SETUP && bash worker.sh $MODE"
"""
WORKER = """export MODE=$1
if [ $MODE = mpirun ]; then
    numactl -N0 python t.py --lr 1 --rank $OMPI_COMM_WORLD_RANK
else
    torchrun --nproc_per_node 4 t.py --lr 1
fi"""


def test_a_switch_lists_what_its_branch_changes(ported):
    _, found = ported({"job.sh": DRIVER, "worker.sh": WORKER})
    assert found.verdict is Verdict.SAME
    assert [note.removeprefix("the job's own branch ") for note in found.notes] == [
        "does without --rank, numactl",
        "changes MODE",
    ]


@pytest.mark.parametrize(("new", "aspect"), [("4 t.py --lr 2", "argv"), ("2 t.py --lr 1", "ranks")])
def test_a_branch_that_runs_another_job_differs(ported, new, aspect):
    _, found = ported({"job.sh": DRIVER, "worker.sh": WORKER.replace("4 t.py --lr 1", new)})
    assert {one.aspect for one in found.differences} == {aspect}


def test_a_driver_is_tried_at_the_size_that_has_a_rank_script(ported):
    driver = (
        "MODE=mpirun\nif [ $MODE = torchrun ]; then N=1; elif [ $MODE = mpirun ]; then N=4; fi\n"
        "[ $NNODES ] && mpirun -np $N bash worker_$NNODES.sh $MODE"
    )
    _, found = ported({"job.sh": driver, "worker_4.sh": WORKER})
    assert found.verdict is Verdict.SAME
