import os
import subprocess

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.model.ir.values import render
from transpile.model.launch.launches import launches
from transpile.model.launch.options import places
from transpile.model.launch.run_scope import script_scope, started_scope
from transpile.packs import load_rules
from transpile.syntax.parser import parse, parse_text
from transpile.syntax.reading import read_source


def find(text):
    return launches(analyze(parse_text(text)))


def only(text):
    (launch,) = find(text)
    return launch


def sizes(launch):
    topology = launch.topology
    counts = (topology.nodes, topology.processes_per_node, topology.world_size)
    return tuple(count and str(count) for count in counts)


@pytest.mark.parametrize(
    ("command", "layers", "kind", "program"),
    [
        ("python -u t.py", "python", "python", "t.py"),
        ("/opt/env/bin/python3.10 -um pkg.t", "python", "module", "pkg.t"),
        ("$PYTHON t.py", "python", "python", "t.py"),
        ("./t.py", "", "python", "./t.py"),
        ("torchrun --standalone --nnodes=1 t.py", "torchrun", "python", "t.py"),
        ("torchrun -m --nnodes 1 pkg.t", "torchrun", "module", "pkg.t"),
        ("torchrun --no_python numactl -l ./t", "torchrun numactl", "command", "./t"),
        ("torchrun $ARGS t.py", "torchrun", "python", "t.py"),
        ("torchrun --nnodes 1 $SCRIPT", "torchrun", "python", "$SCRIPT"),
        ("torchrun --nnodes 1 -- t.py", "torchrun", "python", "t.py"),
        ("python -m torch.distributed.run t.py", "python torchrun", "python", "t.py"),
        (
            "python -m torch.distributed.launch --use_env t.py",
            "python torch.distributed.launch",
            "python",
            "t.py",
        ),
        ("mpirun -mca a b -x A --oversubscribe python t.py", "mpirun python", "python", "t.py"),
        ("mpirun --new-switch python t.py", "mpirun python", "python", "t.py"),
        ("mpirun -np 2 $BIND python t.py", "mpirun python", "python", "t.py"),
        ("mpiexec -genv A 1 -genv B=2 -ppn 2 ./t", "mpich", "command", "./t"),
        ("srun -K -lN2 --mpi pmix torchrun t.py", "srun torchrun", "python", "t.py"),
        ("deepspeed --module pkg.t", "deepspeed", "module", "pkg.t"),
        ("accelerate launch --multi_gpu t.py", "accelerate", "python", "t.py"),
        ("horovodrun -np 2 --gloo python t.py", "horovodrun python", "python", "t.py"),
        ("msrun --join True t.py", "msrun", "python", "t.py"),
        ("ray job submit --no-wait -- python t.py", "ray python", "python", "t.py"),
        (
            "exec nohup env A=1 timeout -s INT 5m taskset -c 0-3 python t.py",
            "exec nohup env timeout taskset python",
            "python",
            "t.py",
        ),
        ("nsys profile -o out --stats=true python t.py", "nsys python", "python", "t.py"),
        ("docker run -it --rm -v a:b $IMAGE python t.py", "docker python", "python", "t.py"),
        ("apptainer exec --nv -B a x.sif python t.py", "singularity python", "python", "t.py"),
        (
            """srun bash -c 'cd x; numactl -N0 python t.py "$@"' _""",
            "srun shell numactl python",
            "python",
            "t.py",
        ),
        ("vllm serve", "", "command", "vllm"),
    ],
)
def test_peeling(command, layers, kind, program):
    launch = only(command + " --lr 1")
    assert " ".join(layer.spec.id for layer in launch.layers) == layers
    assert (launch.program.kind, launch.program.name) == (kind, program)
    assert launch.program.option("--lr").text == "1"


@pytest.mark.parametrize(
    "command",
    [
        "mkdir -p out",
        "/bin/rm x",
        "echo torchrun t.py",
        "command -v torchrun",
        "mpirun --version",
        "accelerate config",
        "python -m pip install x",
        "python -c 'print(1)'",
        "n=$(python count.py)",
        "timeout 5 curl x",
        "if false; then torchrun t.py; fi",
    ],
)
def test_other_commands_are_no_launches(command):
    assert find(command) == []


def test_options_keep_order_duplicates_and_spelling():
    launch = only("torchrun --nnodes=1 --nproc_per_node 8 --nnode 2 t.py")
    assert [(o.name, o.spelling, o.text) for o in launch.launcher.options] == [
        ("--nnodes", "--nnodes", "1"),
        ("--nproc-per-node", "--nproc_per_node", "8"),
        ("--nnodes", "--nnode", "2"),
    ]
    assert sizes(launch) == ("2", "8", "16")


def test_an_empty_value_does_not_swallow_the_next_option():
    launch = only("N=; torchrun --nnodes $N --nproc_per_node 8 t.py")
    assert launch.launcher.option("--nnodes").values == ()
    assert launch.program.name == "t.py"


def test_program_options():
    launch = only('python t.py go --a=1 --betas 0.9 -0.5 --set k=v --bf16 +m.size=7 \\~old "$@"')
    assert [(o.kind, o.name, [str(v) for v in o.values]) for o in launch.program.options] == [
        ("positional", "", ["go"]),
        ("flag", "--a", ["1"]),
        ("flag", "--betas", ["0.9", "-0.5"]),
        ("flag", "--set", ["k=v"]),
        ("flag", "--bf16", []),
        ("override", "m.size", ["7"]),
        ("override", "old", []),
        ("unknown", "", ["$@"]),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("torchrun t.py", ("1", "1", "1")),
        ("torchrun $ARGS t.py", (None, None, None)),
        ("torchrun --nnodes 1:4 --nproc_per_node gpu t.py", ("1:4", "gpu", None)),
        ("torchrun --nnodes $N --nproc_per_node 8 t.py", ("$N", "8", "$(($N * 8))")),
        ("PET_NNODES=3 torchrun --nproc_per_node 2 t.py", ("3", "2", "6")),
        ("mpirun -np 16 -N 8 ./t", ("2", "8", "16")),
        ("mpirun -np 16 --map-by ppr:4:node ./t", ("4", "4", "16")),
        ("mpiexec -n 24 --ppn 12 ./t", ("2", "12", "24")),
        ("mpirun -H a:8,b:8 ./t", ("2", "8", "16")),
        ("mpirun -np 4 -H a:8,b:8 ./t", ("1", "4", "4")),
        ("mpirun -H a,a,b,b ./t", ("2", "2", "4")),
        ("mpirun -np 4 -H a:8,b:8 --map-by node ./t", ("2", "2", "4")),
        ("mpirun -np 6 -H a:4,b:2 ./t", ("2", None, "6")),
        ("mpirun -np 4 -npernode 8 ./t", ("1", "4", "4")),
        ("#SBATCH -N 2 --ntasks-per-node=8\nmpirun -np 8 ./t", ("1", "8", "8")),
        ("#SBATCH -N 2 --ntasks-per-node=8\nmpirun ./t", ("2", "8", "16")),
        ("#SBATCH -N 2 -n 8 --ntasks-per-node=8\nsrun ./t", ("2", "4", "8")),
        ("#SBATCH -N 2 -n 8\nsrun --ntasks-per-node=1 ./t", ("2", "4", "8")),
        ("#SBATCH -G a100:8 --gpus-per-task=2\nsrun ./t", (None, None, "4")),
        ("#SBATCH -N 2 --gres=gpu:a100:4 --ntasks-per-gpu=2\nsrun ./t", ("2", "8", "16")),
        ("#SBATCH -N 2\n#SBATCH hetjob\n#SBATCH -N 9\nsrun ./t", ("2", None, None)),
        ("mpirun -np 1 ./a : -np 3 ./b", (None, None, None)),
        ("srun -N 2 -n 8 ./t", ("2", "4", "8")),
        ("deepspeed --include a:0,1@b:2,3 t.py", ("2", "2", "4")),
        ("accelerate launch --num_processes 16 --num_machines 2 t.py", ("2", "8", "16")),
        ("#SBATCH -N 4\n#SBATCH --ntasks-per-node=8\nsrun ./t", ("4", "8", "32")),
        ("#SBATCH -N 4\n#SBATCH -n 32\nsrun -N1 -n1 ./t", ("1", "1", "1")),
        ("date\n#SBATCH -N 4\nsrun ./t", (None, None, None)),
        (
            "#SBATCH --nodes=4\nsrun torchrun --nnodes $SLURM_NNODES --nproc_per_node 8 t.py",
            ("4", "8", "32"),
        ),
    ],
)
def test_counts(text, expected):
    assert sizes(only(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "torchrun --master_addr head --master_port 29400 t.py",
        "H=head; torchrun --master_port 1 --rdzv_endpoint $H:29400 t.py",
        "export MASTER_ADDR=head; mpirun -x MASTER_PORT=29400 python t.py",
    ],
)
def test_master(text):
    topology = only(text).topology
    assert (topology.master_address.text, topology.master_port.span.text) == ("head", "29400")


def test_environment_of_layers():
    launch = only("export A=1; srun --export=ALL,B=2,C=3 env A=4 python t.py")
    assert {k: render(v) for k, v in launch.environment.items()} == {"A": "4", "B": "2", "C": "3"}


def test_values_are_traced_across_files(tmp_path):
    (tmp_path / "sizes.sh").write_text("# sizes\nTP=4\n")
    (tmp_path / "node.sh").write_text(
        'source ./sizes.sh\nOPTS="--tp=$TP --lr=0.1"\ntorchrun --nproc_per_node $1 t.py $OPTS\n'
    )
    (tmp_path / "run.sh").write_text("GPUS=8\nmpirun -np 2 bash ./node.sh $GPUS\n")
    job = analyze(parse(read_source(tmp_path / "run.sh")))
    (launch,) = found = launches(job)

    def origin(value):
        (span,) = places(value)
        return span.source.path.name, span.line, span.text

    assert [layer.spec.id for layer in launch.launchers] == ["mpirun", "torchrun"]
    assert origin(launch.topology.processes_per_node.value) == ("run.sh", 1, "8")
    assert origin(launch.program.option("--tp").value.value) == ("sizes.sh", 2, "4")
    assert origin(launch.program.option("--lr").value.value) == ("node.sh", 2, "0.1")
    assert script_scope(job, found, load_rules()).scope == "job"
    assert started_scope(launch.call.parent, job, found, load_rules()).scope == "node"


def test_outer_and_inner_words_share_a_path():
    found = find('if [ "$1" = a ]; then N=1; else N=2; fi; mpirun -np $N bash -c "python t.py $N"')
    pairs = {(str(one.topology.world_size), str(one.program.arguments[0])) for one in found}
    assert pairs == {("1", "1"), ("2", "2")}


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("python t.py", "job"),
        ("torchrun --standalone t.py", "job"),
        ("torchrun --nnodes 2 --node_rank $RANK t.py", "node"),
        ("deepspeed --num_nodes 2 t.py", "job"),
        ("deepspeed --no_ssh --num_nodes 2 t.py", "node"),
        ("#SBATCH -N 2\nsrun torchrun --nnodes 2 t.py", "job"),
        ("python t.py --rank $OMPI_COMM_WORLD_RANK", "rank"),
    ],
)
def test_script_scope(text, scope):
    job = analyze(parse_text(text))
    assert script_scope(job, launches(job), load_rules()).scope == scope


def test_a_new_launcher_needs_only_a_pack(tmp_path):
    (tmp_path / "siterun.toml").write_text(
        'format = 1\n[launcher.siterun]\ncommands = ["siterun go"]\nswitches = ["--fast"]\n'
        'values = ["--hosts -k", "--each"]\n'
        'topology = { nodes = ["--hosts"], processes_per_node = ["--each"] }\n'
    )
    text = "siterun go -k 3 --each=4 --fast numactl -l python t.py"
    assert find(text) == []
    rules = load_rules([tmp_path])
    (launch,) = launches(analyze(parse_text(text), rules=rules), rules)
    assert [layer.spec.id for layer in launch.layers] == ["siterun", "numactl", "python"]
    assert sizes(launch) == ("3", "4", "12")


@pytest.mark.parametrize("size", ["7B", "13B", "other"])
def test_the_words_are_those_that_bash_passes(tmp_path, size):
    text = """
        EXTRA=()
        case $1 in 7B) L=32 ;; 13B) L=40; EXTRA=(--note "two words") ;; *) L=1 ;; esac
        G=4
        cmd="torchrun --nproc_per_node $((G * 2))
            t.py --layers $L"
        $cmd "${EXTRA[@]}"
    """
    stub = tmp_path / "torchrun"
    stub.write_text('#!/bin/sh\nprintf "%s\\n" torchrun "$@"\n')
    stub.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["bash", "-c", text, "run.sh", size], env=env, text=True)
    (launch,) = launches(analyze(parse_text(text), args=[size]))
    assert list(launch.variant.argv) == printed.splitlines()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python t.py", ("1", "1", "1")),
        ("timeout 60 $PYTHON t.py", ("1", "1", "1")),
        ("bash -c 'python -m prepare'", ("1", "1", "1")),
        ("srun python t.py", ("2", "4", "8")),
        ("$SRUN t.py", (None, None, None)),
        ("aprun -n 8 bash -c 'python t.py'", (None, None, None)),
    ],
)
def test_a_batch_script_starts_one_process_without_a_launcher(command, expected):
    assert sizes(only(f"#SBATCH --nodes=2 --ntasks-per-node=4\n{command}")) == expected
