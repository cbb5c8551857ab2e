"""`verify --by-rank` accepts right ports, rejects wrong ones, and says what it cannot tell."""

import pytest

from transpile import api
from transpile.cli.verify import format_verification
from transpile.verify.results import Verdict

pytestmark = pytest.mark.usefixtures("sandboxed")

TWO_NODES = "#SBATCH --nodes=2\n"
FOUR_RANKS = f"""{TWO_NODES}#SBATCH --ntasks-per-node=2
export MASTER_ADDR=$(scontrol show hostnames $SLURM_JOB_NODELIST | head -n 1) MASTER_PORT=6000
export SEED=1
srun python train.py --lr 1
"""
ON_EACH_NODE = """export SEED=1
torchrun --nnodes 2 --node_rank $NODE_RANK --nproc_per_node 2 \\
    --master_addr $MASTER_ADDR --master_port 6000 train.py --lr 1
"""
AS_TORCHRUN = (
    "export RANK=$OMPI_COMM_WORLD_RANK LOCAL_RANK=$OMPI_COMM_WORLD_LOCAL_RANK"
    ' WORLD_SIZE=$OMPI_COMM_WORLD_SIZE; exec "$@"'
)
OVER_SSH = f"""export SEED=1 MASTER_ADDR=$(head -n 1 $HOSTFILE) MASTER_PORT=6000
mpirun -np 4 --hostfile $HOSTFILE -x SEED -x MASTER_ADDR -x MASTER_PORT \\
    bash -c '{AS_TORCHRUN}' - python3 train.py --lr 1
"""
IN_PYTHON = """import os, socket, subprocess
os.environ["SEED"] = "1"
subprocess.run(
    ["torchrun", "--nnodes", "2", "--node_rank", os.environ["NODE_RANK"], "--nproc_per_node", "2",
     "--master_addr", os.environ["MASTER_ADDR"], "--master_port", "6000", "train.py", "--lr", "1"]
)
"""


@pytest.fixture
def by_rank(tmp_path):
    def by_rank(original, port, name="job.sh", **options):
        """Each side is a script's text, or the texts of several by name."""
        for folder, main, side in (("old", "job.sh", original), ("new", name, port)):
            (tmp_path / folder).mkdir(exist_ok=True)
            for file, text in (side if isinstance(side, dict) else {main: side}).items():
                shebang = "#!/bin/bash\n" if file.endswith(".sh") else ""
                (tmp_path / folder / file).write_text(shebang + text)
        paths = tmp_path / "old/job.sh", tmp_path / "new" / name
        [found] = api.verify(*paths, by_rank=True, **options)
        print(format_verification(found))
        return found

    return by_rank


def kinds(found):
    assert (found.verdict is Verdict.SAME) == (not found.differences), found.reason
    return {f"{one.aspect} {one.name}".strip() for one in found.differences}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", set()),
        ("--nproc_per_node 2", "--nproc_per_node 1", {"ranks train.py"}),
        ("$MASTER_ADDR", "$(hostname)", {"meeting", "address"}),
        ("$MASTER_ADDR", "localhost", {"meeting", "address"}),
        ("$NODE_RANK", "0", {"meeting", "ranks train.py"}),
        ("6000", "6001", {"address"}),
        ("--lr 1", "--lr 2", {"argv"}),
        ("export SEED", "SEED", {"environment SEED"}),
        ("export SEED=1", "export SEED=1; cd /tmp", {"folder"}),
        ("export SEED=1", "export SEED=1; python prepare.py", {"launch prepare.py"}),
        ("--lr 1", "--lr 1; exit 1", {"status"}),
        ("$MASTER_ADDR", "$(scontrol show hostnames)", {"status", "ranks train.py"}),
    ],
)
def test_srun_to_torchrun(by_rank, old, new, expected):
    assert kinds(by_rank(FOUR_RANKS, ON_EACH_NODE.replace(old, new))) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", set()),
        ("-x SEED", "", {"environment SEED"}),
        ("-np 4", "-np 4 --map-by node", {"ranks train.py"}),
        (" WORLD_SIZE=$OMPI_COMM_WORLD_SIZE", "", {"environment WORLD_SIZE"}),
        ("WORLD_LOCAL_RANK", "WORLD_RANK", {"environment LOCAL_RANK"}),
        ("-x MASTER_PORT", "", {"address", "meeting"}),
    ],
)
def test_torchrun_to_mpirun(by_rank, old, new, expected):
    assert kinds(by_rank(ON_EACH_NODE, OVER_SSH.replace(old, new))) == expected


def test_a_difference_names_its_ranks(by_rank):
    shown = format_verification(by_rank(ON_EACH_NODE, OVER_SSH.replace("-x SEED", "")))
    assert "environment SEED of python, in rank 2-3" in shown
    assert "NODE_RANK=K bash ./job.sh on each of 2 hosts" in shown


def test_a_port_in_python(by_rank):
    assert kinds(by_rank(FOUR_RANKS, IN_PYTHON, "job.py")) == set()
    own_name = IN_PYTHON.replace('os.environ["MASTER_ADDR"]', "socket.gethostname()")
    assert "meeting" in kinds(by_rank(FOUR_RANKS, own_name, "job.py"))


@pytest.mark.parametrize(
    "value",
    [
        "$(date +%F)",
        "$RANDOM",
        "$(shuf -i 1-9 -n 1)",
        "$HOSTNAME",
        "$(mktemp -d)",
        "$(uuidgen)",
        "$(python -c 'import random; print(random.random())')",
        "$(ip addr | awk '/inet/ {print $2}')",
    ],
)
def test_what_was_computed_once_is_not_computed_on_each_node(by_rank, value):
    original, port = (
        text.replace("--lr 1", f"--name {value}") for text in (FOUR_RANKS, ON_EACH_NODE)
    )
    [difference] = by_rank(original, port).differences
    assert (difference.aspect, difference.ranks) == ("argv", (2, 3))


def test_a_date_of_each_node_may_become_one_date(by_rank):
    original, port = (
        text.replace("--lr 1", "--name $(date +%s)") for text in (ON_EACH_NODE, OVER_SSH)
    )
    assert kinds(by_rank(original, port)) == set()


@pytest.mark.parametrize(
    ("header", "right", "wrong"),
    [
        ("--gpus=4 --gpus-per-task=1", (1, 4), (1, 1)),
        ("-N2 --gres=gpu:3 --ntasks-per-gpu=1", (2, 3), (2, 1)),
        ("-N2 -n4 --ntasks-per-node=4", (2, 2), (2, 4)),
        ("-N2-3 --ntasks-per-node=2", ("$NNODES", 2), (3, 2)),
        ("-N64 --ntasks-per-node=2", (64, 2), (32, 2)),
    ],
)
def test_counts_of_a_batch_script(by_rank, header, right, wrong):
    original = f"#SBATCH {header}\nsrun python train.py\n"
    port = (
        "torchrun --nnodes {} --nproc_per_node {} --node_rank $NODE_RANK --master_addr a train.py"
    )
    assert kinds(by_rank(original, port.format(*right))) == set()
    assert "ranks train.py" in kinds(by_rank(original, port.format(*wrong)))


def test_inputs_are_known_by_their_use(by_rank):
    original = "torchrun --nnodes ${1:-1} --node_rank ${2:-0} --master_addr ${3:-localhost} t.py"
    port = f"""mpirun -np ${{1:-1}} -N 1 --hostfile $HOSTFILE -x MASTER_ADDR=${{3:-localhost}} \\
        -x MASTER_PORT=29500 bash -c '{AS_TORCHRUN}' - python t.py"""
    assert kinds(by_rank(original, port)) == set()
    assert "ranks t.py" in kinds(by_rank(original, port.replace("${1:-1}", "1")))


def test_an_exported_value_wins_over_sruns_list(by_rank):
    original = "export A=1\nmpirun -np 2 -x A=2 python train.py\n"
    assert kinds(by_rank(original, "export A=1\nA=2 srun -n2 python train.py")) == set()
    wrong = "export A=1\nsrun -n2 --export=ALL,A=2 python train.py"
    assert kinds(by_rank(original, wrong)) == {"environment A"}


def test_settings_of_the_mpi_library_matter_under_srun(by_rank):
    original = "mpirun -np 2 --mca pml ob1 --mca plm_rsh_args -q ./solve\n"
    assert kinds(by_rank(original, "OMPI_MCA_pml=ob1 srun -n2 ./solve")) == set()
    assert kinds(by_rank(original, "srun -n2 ./solve")) == {"environment OMPI_MCA_pml"}


def test_ranks_under_torchrun_have_to_use_its_port(by_rank):
    program = "train.py --url tcp://localhost:7000"
    original = f"mpirun -np 2 python {program}"
    assert (
        kinds(by_rank(original, f"torchrun --nproc_per_node 2 --master_port 7000 {program}"))
        == set()
    )
    assert kinds(by_rank(original, f"torchrun --nproc_per_node 2 --standalone {program}")) == {
        "meeting"
    }


def test_a_rank_script_runs_as_it_was_ported(by_rank):
    old_rank = "numactl -m $OMPI_COMM_WORLD_LOCAL_RANK python train.py\n"
    original = {"job.sh": "mpirun -np 2 nice bash rank.sh\n", "rank.sh": old_rank}
    port = {"job.sh": "torchrun --nproc_per_node 2 --no_python nice bash rank.sh\n"}
    assert kinds(by_rank(original, port)) == {"argv"}
    port["rank.sh"] = old_rank.replace("OMPI_COMM_WORLD_", "")
    assert kinds(by_rank(original, port)) == set()


def test_a_rank_script_by_itself(by_rank):
    original = "python train.py $OMPI_COMM_WORLD_RANK $OMPI_COMM_WORLD_LOCAL_RANK"
    assert kinds(by_rank(original, "python train.py $SLURM_PROCID $SLURM_LOCALID")) == set()
    assert kinds(by_rank(original, "python train.py $SLURM_PROCID $SLURM_NODEID")) == {"argv"}


def test_a_launcher_behind_a_wrapper(by_rank):
    original = "numactl -m 0 /opt/mpi/bin/mpirun -np 2 python train.py"
    port = "numactl -m 0 python3 -m torch.distributed.run --nproc_per_node {} train.py"
    assert kinds(by_rank(original, port.format(2))) == set()
    assert kinds(by_rank(original, port.format(3))) == {"ranks train.py"}


def test_a_port_that_loses_its_launcher(by_rank):
    assert kinds(by_rank("mpirun -np 1 python train.py", "python train.py")) == set()
    assert kinds(by_rank("mpirun -np 2 python train.py", "python train.py")) == {"ranks train.py"}


def test_an_original_for_mpich(by_rank):
    original = "mpiexec -n 4 -ppn 2 -hosts a,b -genv A 1 -genv B=2 python train.py"
    assert kinds(by_rank(original, "mpirun -H a:2,b:2 -x A=1 -x B=2 python train.py")) == set()
    assert "-ppn is not one of Open MPI's" in by_rank(original, original).reason


@pytest.mark.parametrize(
    ("original", "port", "cause"),
    [
        ("srun -n2 --multi-prog c", "", "in the original, srun: the option --multi-prog"),
        ("mpirun -np 2 --rankfile r ./a", "", "the option --rankfile"),
        ("mpirun ./a", "", "depend on the number of cores"),
        ("#SBATCH -N1\n#SBATCH hetjob\nsrun ./a", "", "`hetjob`"),
        ("srun -n2 ./a", "mpirun -np 2 --map-by ppr:1:socket ./a", "in the port, mpirun: --map-by"),
        ("srun -n2 ./a", "torchrun --nproc_per_node auto --no_python ./a", "on the machine"),
        ("srun -n2 ./a", "torchrun --new-option --no_python ./a", "--new-option"),
        ("srun -n2 ./a", "env -i /usr/bin/srun -n2 ./a", "emptied environment"),
        ("#SBATCH -N1\nsrun ./a $$", "mpirun -np 1 ./a $$", "depends on `$$`"),
        ("srun -n2 bash $0", "", "the original does not end"),
        ("python train.py", "", "no run of the original reached"),
    ],
)
def test_what_is_not_simulated_is_not_verified(by_rank, original, port, cause):
    found = by_rank(original, port or original)
    assert found.verdict is Verdict.NOT_VERIFIED
    assert cause in found.reason


def test_a_value_that_became_an_input_is_found(by_rank):
    original = FOUR_RANKS.replace("--lr 1", "--out runs/$(date +%F)/$RANDOM")
    port = ON_EACH_NODE.replace("--lr 1", "--out runs/${DAY:?}/${DRAW:?}")
    found = by_rank(original, port)
    assert kinds(found) == set()
    assert "DAY=2026-02-03" in format_verification(found)


def test_an_input_whose_value_cannot_be_found_is_asked_for(by_rank):
    port = ON_EACH_NODE.replace("SEED=1", "SEED=$((${LUCK:?} - 6))")
    assert "LUCK: give one with --env" in by_rank(FOUR_RANKS, port).reason
    assert by_rank(FOUR_RANKS, port, env={"LUCK": "7"}).verdict is Verdict.SAME


def test_a_default_that_each_node_works_out(by_rank):
    address = "${MASTER_ADDR:-$(hostname)}"
    launch = "torchrun --nnodes 2 --rdzv_backend c10d --rdzv_endpoint {} train.py"
    original = f"{TWO_NODES}srun {launch.format(address)}"
    assert "meeting" in kinds(by_rank(original, launch.format(address)))
    assert kinds(by_rank(original, launch.format("${MASTER_ADDR:?}"))) == set()


def test_a_variable_for_further_options_gets_no_made_up_value(by_rank):
    original = "srun -n2 ${SRUN_ARGS:-} python train.py"
    assert kinds(by_rank(original, "torchrun --nproc_per_node 2 train.py")) == set()


def test_the_stand_ins_survive_a_clean_up_of_python(by_rank):
    original = f"{TWO_NODES}srun bash -c 'pkill python; python train.py'"
    assert by_rank(original, original).launches == 4


def test_a_secret_is_masked(by_rank):
    original = "export HF_TOKEN=hf_madeUpMadeUp12345\nmpirun -np 2 python t.py $HF_TOKEN"
    found = by_rank(original, "srun -n2 python t.py")
    assert kinds(found) == {"argv", "environment HF_TOKEN"}
    assert "madeUp" not in format_verification(found)


def test_python_may_hand_an_input_to_a_shell(by_rank):
    port = f"import subprocess\nsubprocess.run(['bash', '-c', {ON_EACH_NODE!r}])\n"
    assert kinds(by_rank(FOUR_RANKS, port, "job.py")) == set()
