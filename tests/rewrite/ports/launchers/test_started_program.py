"""What a launcher port makes of the program that the job starts."""

import subprocess
import sys
from textwrap import dedent

import pytest

from transpile.diagnostics import ScriptError
from transpile.project.python.ranks import sources

SRUN = "srun -N 2 --ntasks-per-node 4 python train.py\n"
MPIRUN = "mpirun -np 4 python train.py\n"
LAUNCH = "python -m torch.distributed.launch --nproc_per_node 2"
HEAD = "import argparse, os, subprocess, torch\nimport torch.distributed as dist\n"
JOIN = "dist.init_process_group('nccl')\n"
PARSER = "p = argparse.ArgumentParser()\np.add_argument({})\nargs = p.parse_args()\n"
WAITS = PARSER.format("'--local_rank', type=int, default=-1") + "print(args.local_rank)\n"
STARTS = """
def start(launcher):
    if launcher == "pytorch":
        rank = int(os.environ["RANK"])
    elif launcher == "slurm":
        rank = int(os.environ["SLURM_PROCID"])
        subprocess.getoutput(f"scontrol show hostname {os.environ['SLURM_NODELIST']}")
"""


@pytest.fixture
def write(tmp_path):
    (tmp_path / ".git").mkdir()

    def run(text, name="train.py"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(HEAD + dedent(text))

    return run


@pytest.mark.parametrize(
    "program",
    [
        JOIN,
        "import deepspeed\ndeepspeed.init_distributed()",
        "from accelerate import Accelerator\nAccelerator()",
        "import lightning as L\nL.Trainer()",
        "r = os.environ.get('RANK', os.environ.get('SLURM_PROCID', 0))",
        "r = os.getenv('SLURM_PROCID') or os.getenv('RANK')",
        "if 'SLURM_PROCID' in os.environ:\n r = os.environ['SLURM_PROCID']\n" + JOIN,
        "try:\n r = os.environ['SLURM_PROCID']\nexcept KeyError:\n r = os.environ['RANK']",
        "def unused():\n return os.environ['SLURM_PROCID']\n" + JOIN,
        """
        def rank():
            for name in ("RANK", "SLURM_PROCID"):
                if name in os.environ:
                    return int(os.environ[name])
        rank()
        """,
        "print('no ranks at all')",
        "".join(" " * depth + "for a in 'a', 'b', 'c':\n" for depth in range(19)) + " " * 19 + JOIN,
        "if 300 in b'a':\n pass",
        "tasks[f'{\"\xa0\"}'].rank = 0",
    ],
)
def test_a_program_that_needs_nothing(port, write, program):
    write(program)
    ported = port(SRUN, "torchrun")
    assert not ported.todo
    assert "SLURM" not in ported.text


@pytest.mark.parametrize(
    "program",
    [
        "dist.init_process_group('nccl', rank=int(os.environ['SLURM_PROCID']))",
        "os.environ['RANK'] = os.getenv('SLURM_PROCID', '0')\n" + JOIN,
        "r = os.getenv('SLURM_PROCID')\nos.environ['RANK'] = str(r or 0)\n" + JOIN,
        "torch.cuda.set_device(int(os.getenv('SLURM_LOCALID', 0)))\n" + JOIN,
        "if 'SLURM_PROCID' in os.environ:\n r = os.environ['SLURM_PROCID']\nelse:\n r = 0",
        "from os import environ as env\nNAME = 'SLURM_PROCID'\nr = env[NAME]\n" + JOIN,
        "class A:\n def f(self):\n  return os.environ['SLURM_PROCID']\nA().f()\n" + JOIN,
        "from lib.ranks import *\nrank()\n" + JOIN,
        "from lib import ranks\ngetattr(ranks, pick())()\n" + JOIN,
        "import lib.ranks as r\nhooks = [r.rank]\n" + JOIN,
    ],
)
def test_a_program_that_keeps_the_old_variables(port, write, program):
    write("def rank():\n return os.environ['SLURM_PROCID']", "lib/ranks.py")
    write(program)
    ported = port(SRUN, "torchrun")
    assert not ported.todo
    assert "export SLURM_PROCID=$RANK" in ported.text


def test_less_usual_variables_are_set_too(port, write):
    write("print(os.environ['SLURM_PROCID'], os.environ['SLURM_NPROCS'])")
    assert "SLURM_NPROCS=$WORLD_SIZE" in port(SRUN, "torchrun").text


def test_the_node_list_exists_only_where_srun_stays(port, write):
    write(STARTS + "start('slurm')")
    assert "SLURM_NODELIST (train.py:9)" in port(SRUN, "torchrun").todo
    kept = port(SRUN, "torchrun", keep_starter=True)
    assert not kept.todo
    assert "export SLURM_PROCID=$RANK" in kept.text


@pytest.mark.parametrize(
    "program",
    [
        "r = os.environ.get('SLURM_PROCID', os.environ.get('RANK'))",
        """
        for name in ("SLURM_PROCID", "RANK"):
            if name not in os.environ:
                continue
            rank = os.environ[name]
            break
        """,
        "r = next(os.getenv(k) for k in ('SLURM_PROCID', 'RANK'))\ndef f():\n " + JOIN + "f()",
        "import pytorch_lightning as pl\npl.Trainer()",
    ],
)
def test_variables_that_now_count_nodes_are_overwritten(port, write, program):
    write(program)
    assert "SLURM_PROCID=$RANK" not in port(SRUN, "torchrun").text
    assert "SLURM_PROCID=$RANK" in port(SRUN, "torchrun", keep_starter=True).text
    on_one_node = "#!/bin/bash\n#SBATCH -N 1\n#SBATCH --ntasks-per-node 4\nsrun python train.py\n"
    assert "SLURM_PROCID=$RANK" in port(on_one_node, "torchrun").text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "export LAUNCHER=pytorch\n"),
        ("export A=1\n\n", "export A=1\nexport LAUNCHER=pytorch\n\n"),
        ("export LAUNCHER=slurm\n", "export LAUNCHER=pytorch\n"),
    ],
)
def test_a_variable_that_names_the_launcher_is_set(port, write, before, after):
    write(STARTS + "start(os.environ.get('LAUNCHER', 'slurm'))")
    ported = port(before + SRUN, "torchrun")
    assert ported.text.startswith(after)
    assert not ported.todo
    assert "SLURM" not in ported.text


def test_the_value_of_a_switch_may_come_after_the_one_in_use(port, write):
    tests = "if args.launcher == 'slurm':\n pass\nelif args.launcher == 'pytorch':\n "
    write(PARSER.format("'--launcher'") + tests + JOIN)
    assert "--launcher pytorch" in port(SRUN.replace("\n", " --launcher slurm\n"), "torchrun").text


def test_a_function_that_is_chosen_by_the_switch(port, write):
    write("def start_slurm():\n os.environ['SLURM_PROCID']\ndef start_torch():\n " + JOIN, "u.py")
    parser = PARSER.format("'--launcher', choices=['slurm', 'torch'], default='slurm'")
    write(parser + "import u\ngetattr(u, 'start_%s' % args.launcher)()")
    ported = port(SRUN, "torchrun")
    assert ported.text.endswith(" train.py --launcher=torch\n")
    assert not ported.todo
    assert "SLURM" not in ported.text


def test_a_name_that_the_script_uses_is_left_alone(port, write):
    write(STARTS + "start(os.environ.get('LAUNCHER', 'slurm'))")
    assert (
        "give it LAUNCHER=pytorch" in port("LAUNCHER=x\necho $LAUNCHER\n" + SRUN, "torchrun").todo
    )


@pytest.mark.parametrize("found", [True, False])
def test_an_option_that_names_the_launcher_is_changed(port, write, found):
    if found:
        start = "from mmcv.runner import init_dist\ninit_dist(args.launcher)"
        write(PARSER.format("'--launcher', default='none'") + start)
    ported = port(SRUN.replace("\n", " --launcher slurm\n"), "torchrun")
    assert "train.py --launcher pytorch" in ported.text
    assert not ported.todo


def test_a_program_that_then_waits_for_its_local_rank_gets_it(port, write):
    write(STARTS + "start(os.environ.get('LAUNCHER', 'slurm'))\n" + WAITS)
    assert "train.py '--local_rank=${local_rank}'" in port(SRUN, "torchrun").text


@pytest.mark.parametrize(
    ("program", "marked"),
    [
        ("import cluster_tools\ncluster_tools.start()", "leave that to cluster_tools"),
        ("dist.init_process_group('nccl', rank=pick())", "train.py:3 gets a rank from elsewhere"),
        ("os.environ['MASTER_PORT'] = '1234'\n" + JOIN, "where the ranks meet (train.py:3)"),
        ("dist.init_process_group('nccl', init_method='tcp://a:1')", "where the ranks meet"),
        ("torch.multiprocessing.spawn(f, os.environ['SLURM_PROCID'])", "start its own ranks"),
        (JOIN + "if wanted():\n from mpi4py import MPI\n MPI.COMM_WORLD", "mpi4py (train.py:6)"),
        ("def broken(:", "train.py could not be parsed"),
    ],
)
def test_what_is_left_to_a_person_is_named(port, write, program, marked):
    write(program)
    assert marked in port(SRUN, "torchrun").todo


def test_a_port_from_an_option_is_marked_only_if_that_is_given(port, write):
    sets = "if args.port:\n os.environ['MASTER_PORT'] = args.port\n"
    write(PARSER.format("'--port'") + sets + JOIN)
    assert not port(SRUN, "torchrun").todo
    assert "ranks meet (train.py:7)" in port(SRUN.replace("\n", " --port $P\n"), "torchrun").todo


def test_a_program_past_the_budget_is_not_settled(port, write, monkeypatch):
    monkeypatch.setattr(sources, "MOST_MODULES", 0)
    write("", "other.py")
    write("import other\n" + JOIN)
    assert "more than 0 modules" in port(SRUN, "torchrun").todo


def test_one_task_for_several_devices_is_marked(port, write):
    write("from transformers import TrainingArguments\nTrainingArguments()")
    assert "One task had 8 GPUs" in port("srun -n1 --gres=gpu:8 python train.py", "torchrun").todo


def test_a_program_that_is_not_found(port):
    assert "its source was not found" in port(SRUN, "torchrun").todo
    megatron = " --train-iters 1 --eval-iters 1 --global-batch-size 8\n"
    assert not port(SRUN.replace("\n", megatron), "torchrun").todo


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ("import horovod.torch as hvd\nhvd.init()", r"Horovod \(train.py:4\)"),
        ("from lib.ranks import comm\n" + JOIN, r"mpi4py \(lib/ranks.py:4\)"),
        ("dist.init_process_group(backend='mpi')", r"MPI back end \(train.py:3\)"),
        (
            """
            try:
                from mpi4py import MPI
                os.environ["RANK"] = str(MPI.COMM_WORLD.Get_rank())
            except ImportError:
                pass
            dist.init_process_group("nccl")
            """,
            "mpi4py",
        ),
    ],
)
def test_a_program_that_needs_mpi_is_refused(port, write, program, reason):
    write("from mpi4py import MPI\ncomm = MPI.COMM_WORLD", "lib/ranks.py")
    write(program)
    with pytest.raises(ScriptError, match=reason):
        port(MPIRUN, "torchrun")
    assert "--mpi=" in port(MPIRUN, "srun").todo


@pytest.mark.parametrize(
    "program",
    [
        "try:\n import horovod.torch as hvd\nexcept ImportError:\n hvd = None\n",
        "if 'RANK' not in os.environ:\n from mpi4py import MPI\n MPI.COMM_WORLD\n",
        PARSER.format("'--horovod', action='store_true'")
        + "if args.horovod:\n import horovod.torch as hvd\n hvd.init()\n",
    ],
)
def test_mpi_that_is_not_used_is_no_obstacle(port, write, program):
    write(program + JOIN)
    assert not port(MPIRUN, "torchrun").todo


def test_another_framework_is_refused(port, tmp_path):
    (tmp_path / "train.py").write_text("import jax\njax.distributed.initialize()\n")
    with pytest.raises(ScriptError, match=r"JAX \(train.py:1\)"):
        port(SRUN, "torchrun")


def test_a_rank_script_sets_what_its_program_reads(port, write):
    write("print(os.environ['OMPI_COMM_WORLD_RANK'])")
    ported = port("echo $OMPI_COMM_WORLD_RANK\npython train.py\n", "torchrun")
    assert "export OMPI_COMM_WORLD_RANK=$RANK\npython" in ported.text
    write(JOIN)
    assert not port("echo $OMPI_COMM_WORLD_RANK\npython train.py\n", "torchrun").todo


@pytest.mark.parametrize(
    "program",
    [
        PARSER.format("'--local_rank', type=int, default=os.getenv('LOCAL_RANK', -1)"),
        PARSER.format("'--local_rank'") + "args.local_rank = int(os.environ['LOCAL_RANK'])",
        "torch.cuda.set_device(int(os.environ['LOCAL_RANK']))",
        "import transformers as t\nt.HfArgumentParser(t.TrainingArguments)",
    ],
)
def test_the_local_rank_argument_goes(port, write, program):
    write(program)
    ported = port(f"{LAUNCH} train.py\n", "torchrun")
    assert ported.text.endswith(" train.py\n")
    assert "(train.py:" in ported.notes
    assert not ported.todo


@pytest.mark.parametrize(
    "program",
    [
        WAITS,
        "import other\n" + WAITS,
        WAITS + "args.local_rank = int(os.environ['LOCAL_RANK'])",
        PARSER.format("'--local_rank', required=True, default=os.getenv('LOCAL_RANK')"),
        PARSER.format("'--local_rank'") + "if x():\n args.local_rank = os.environ['LOCAL_RANK']",
    ],
)
def test_the_local_rank_argument_stays(port, write, program):
    write("print(os.environ['LOCAL_RANK'])", "other.py")
    write(program)
    ported = port(f"{LAUNCH} train.py --lr 1\n", "torchrun")
    assert ported.text.endswith(" train.py '--local_rank=${local_rank}' --lr 1\n")
    assert not ported.todo


@pytest.mark.parametrize(("pin", "stays"), [("==4.37.2", False), (">=4.37", True)])
def test_the_trainer_of_release_5_leaves_the_attribute_alone(port, write, tmp_path, pin, stays):
    (tmp_path / "requirements.txt").write_text(f"transformers{pin}\n")
    write("from transformers import TrainingArguments\nprint(TrainingArguments().local_rank)")
    assert ("${local_rank}" in port(f"{LAUNCH} train.py\n", "torchrun").text) is stays


@pytest.mark.parametrize(
    "script",
    [
        "LAUNCH train.py --lr 1",
        'P=train.py\nLAUNCH "$P" --lr 1',
        'P="train.py --lr 1"\nLAUNCH $P',
        "P='train.py --lr 1'\nLAUNCH $P",
        'A=(train.py --lr 1)\nLAUNCH "${A[@]}"',
        'CMD="LAUNCH train.py --lr 1"\n$CMD',
        'CMD="LAUNCH train.py --lr 1"\neval "$CMD"',
        "CMD='LAUNCH train.py --lr 1'\neval $CMD",
        "eval LAUNCH train.py --lr 1",
        'bash -c "LAUNCH train.py --lr 1"',
        "bash -c 'LAUNCH train.py --lr 1'",
        "export P=\"train.py --lr 1\"\nbash -c 'LAUNCH $P'",
        "read -r -d '' P <<EOF\ntrain.py --lr 1\nEOF\nLAUNCH $P",
    ],
)
def test_the_placeholder_reaches_torchrun(port, write, tmp_path, script):
    write(WAITS)
    ported = port(script.replace("LAUNCH", LAUNCH) + "\n", "torchrun")
    stub = "torchrun() { printf '%s\\n' \"$@\"; }\nexport -f torchrun\n"
    done = subprocess.run(["bash", "-c", stub + ported.text], capture_output=True, text=True)
    assert done.stdout.split()[2:] == ["train.py", "--local_rank=${local_rank}", "--lr", "1"]


def test_words_that_another_command_shares_get_no_placeholder(port, write):
    write(WAITS)
    ported = port(f'P="train.py --lr 1"\n{LAUNCH} $P\npython $P\n', "torchrun")
    assert "from --local_rank (train.py:4), and no longer gets it" in ported.todo


def test_under_mpirun_each_rank_fills_the_placeholder_in(port, write):
    write(WAITS)
    ported = port(f"{LAUNCH} train.py\n", "mpirun")
    stubs = """
        python() { echo "$@"; }
        mpirun() { while [ "$1" != bash ]; do shift; done; "$1" "$2" "${3/exec/}" "${@:4}"; }
        export -f python
        export OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=2
    """
    done = subprocess.run(
        ["bash", "-c", stubs + "\n" + ported.text], capture_output=True, text=True
    )
    assert done.stdout == "-u train.py --local_rank=1\n"


@pytest.mark.parametrize("command", [["lint"], ["--to", "shell"]])
def test_only_a_launcher_port_reads_for_ranks(write, tmp_path, command):
    write(JOIN)
    (tmp_path / "job.sh").write_text(SRUN)
    probe = (
        "import atexit, runpy, sys\n"
        "atexit.register(lambda: print('transpile.project.python.ranks.walk' in sys.modules))\n"
        "runpy.run_module('transpile', run_name='__main__')"
    )
    words = [sys.executable, "-c", probe, *command, str(tmp_path / "job.sh")]
    assert subprocess.run(words, capture_output=True, text=True).stdout.endswith("False\n")


@pytest.mark.parametrize("script", ["exit\n{}", "ON=0\nif [ $ON = 1 ]; then\n  {}\nfi"])
def test_the_program_of_a_command_that_is_switched_off_is_read_too(port, write, script):
    write(WAITS)
    command = f"{LAUNCH} train.py"
    (live,) = (one for one in port(command, "torchrun").text.splitlines() if "train.py" in one)
    assert live in port(script.format(command), "torchrun").text


def test_a_pack_can_describe_a_library(write, tmp_path):
    write("import site_tools.cluster\nsite_tools.cluster.start()")
    (tmp_path / "job.sh").write_text(SRUN)
    pack = 'format = 1\n[library.site]\nnames = ["site_tools.*.start"]\nreads = ["SLURM_PROCID"]\n'
    (tmp_path / "site.toml").write_text(pack)
    words = [sys.executable, "-m", "transpile", str(tmp_path / "job.sh"), "--to", "shell"]
    words += ["--launcher", "torchrun", "--rules", str(tmp_path / "site.toml")]
    done = subprocess.run(words, capture_output=True, text=True)
    assert "export SLURM_PROCID=$RANK" in done.stdout
