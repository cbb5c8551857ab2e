"""Ported scripts run in real bash. Each stand-in launcher starts rank 3 of 4, the second of two."""

import os
import subprocess

import pytest

from transpile.diagnostics import ScriptError

RANK_3 = {
    "mpirun": "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_SIZE=4 "
    "OMPI_COMM_WORLD_LOCAL_SIZE=2",
    "srun": "SLURM_PROCID=3 SLURM_LOCALID=1 SLURM_NTASKS=4 SLURM_NTASKS_PER_NODE=2",
    "torchrun": "RANK=3 LOCAL_RANK=1 WORLD_SIZE=4 LOCAL_WORLD_SIZE=2",
}
LAUNCHER = """#!/bin/bash
while [[ $# -gt 0 && $1 != bash && $1 != *.py ]]; do printf '%s ' "$1"; shift; done
echo "MASTER_PORT=$MASTER_PORT"
[[ $1 == bash ]] || set -- python "$@"
exec env {variables} "$@"
"""
PYTHON = '#!/bin/bash\nprintf "%s|" "$RANK/$LOCAL_RANK/$WORLD_SIZE" "$@"\n'
OPTIONS = "--nnodes $N --nproc_per_node=$G --node_rank 0 --master_addr a --master_port 6000"
TORCHRUN_FORMS = {
    "direct": f"torchrun {OPTIONS} t.py x",
    "string": f'ARGS="{OPTIONS}"\ntorchrun $ARGS t.py x',
    "array": f'ARGS=(\n  {OPTIONS} # counts\n  --rdzv_id 1\n)\ntorchrun "${{ARGS[@]}}" t.py x',
    "whole array": f'CMD=(torchrun {OPTIONS} t.py x)\n"${{CMD[@]}}"',
    "eval": f'ARGS="{OPTIONS}"\nCMD="torchrun $ARGS t.py x"\neval $CMD',
    "eval of words": f"eval torchrun {OPTIONS} t.py x",
    "eval, program apart": f'P="t.py x"\neval "torchrun {OPTIONS} $P"',
    "eval of single quotes": f"eval 'torchrun {OPTIONS} t.py x'",
    "split, named program": f'P=t\nCMD="torchrun {OPTIONS} ${{1:-$P}}.py x"\n$CMD',
    "split, appended": f'P=t.py\nCMD="torchrun {OPTIONS}"\nCMD+=" $P x"\n$CMD',
    "split": f'CMD="torchrun {OPTIONS} t.py x"\n$CMD',
    "launcher apart": f'RUN="torchrun {OPTIONS}"\n$RUN t.py x',
    "module": f"python -m torch.distributed.run {OPTIONS} t.py x",
    "function": f'go() {{\n  torchrun {OPTIONS} t.py "$@"\n}}\ngo x',
    "switched off": f"if [ $N = 1 ]; then\n  torchrun t.py\nelse\n  torchrun {OPTIONS} t.py x\nfi",
}


@pytest.fixture
def run(tmp_path):
    programs = {name: LAUNCHER.format(variables=text) for name, text in RANK_3.items()}
    for name, text in (programs | {"python": PYTHON, "scontrol": "#!/bin/sh\necho a\n"}).items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    (tmp_path / "hosts").write_text("# two\na slots=2\nb slots=2\n")

    def run_text(text, **variables):
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", **variables}
        done = subprocess.run(
            ["bash", "-c", text], cwd=tmp_path, env=env, capture_output=True, text=True, check=True
        )
        return done.stdout.splitlines()

    return run_text


@pytest.mark.parametrize("form", TORCHRUN_FORMS)
@pytest.mark.parametrize(
    ("target", "wanted"),
    [
        ("mpirun", ["-np 4 ", "--hostfile hosts", "ppr:2:node", "-x SEED", "MASTER_ADDR=a"]),
        ("srun", ["--nodes=2", "--ntasks-per-node=2", "--kill-on-bad-exit", "MASTER_PORT=6000"]),
    ],
)
def test_torchrun_wherever_its_options_are_written(port, run, form, target, wanted):
    ported = port(f"export SEED=1\nN=2\nG=2\n{TORCHRUN_FORMS[form]}\n", target)
    options, program = run(ported.text, HOSTFILE="hosts")
    assert [one for one in wanted if one not in options] == []
    assert "rank" not in options
    assert program == "3/1/4|-u|t.py|x|"
    assert "bash job.sh" in ported.start


@pytest.mark.parametrize("form", ["{}", 'C="{}"\n$C', 'C="{}"\neval $C'])
@pytest.mark.parametrize(("each", "wanted"), [(1, []), (2, ["1"])])
def test_only_ranks_that_share_a_node_get_one_thread(port, run, tmp_path, form, each, wanted):
    (tmp_path / "python").write_text("#!/bin/sh\nprintenv OMP_NUM_THREADS || true\n")
    variables = f"{RANK_3['srun']} SLURM_NTASKS_PER_NODE={each}"
    (tmp_path / "srun").write_text(LAUNCHER.format(variables=variables))
    ported = port(form.format("torchrun --nproc_per_node $G t.py") + "\n", "srun")
    assert run(ported.text, G=str(each))[1:] == wanted


def test_a_driver_takes_its_nodes_from_the_host_file(port, run):
    text = "mpirun -np 4 --hostfile hosts -x A=1 --bind-to core python t.py"
    ported = port(text, "torchrun")
    options, program = run(ported.text, NODE_RANK="1")
    assert "--nnodes 2 --node_rank 1 --nproc_per_node 2 --master_addr a" in options
    assert program == "3/1/4|t.py|"
    assert "--bind-to core" in ported.todo
    assert ported.start.startswith("NODE_RANK=K bash job.sh")
    assert "writes this log anew" in port(text + " > log", "torchrun").todo
    appending = port(text + " | tee -a log", "torchrun")
    assert "log" not in appending.todo and "each node now appends" in appending.notes


@pytest.mark.parametrize("quoted", ["'python t.py ${}'", '"python t.py \\${}"'])
@pytest.mark.parametrize(
    ("command", "variable", "target"),
    [
        ("mpirun -np 4", "OMPI_COMM_WORLD_LOCAL_RANK", "torchrun"),
        ("mpirun -np 4", "OMPI_COMM_WORLD_LOCAL_RANK", "srun"),
        ("srun -N1 -n4", "SLURM_LOCALID", "torchrun"),
        ("srun -N1 -n4", "SLURM_LOCALID", "mpirun"),
    ],
)
def test_variables_in_launched_text(port, run, quoted, command, variable, target):
    ported = port(f"{command} bash -c {quoted.format(variable)}\n", target)
    assert run(ported.text)[1].endswith("|t.py|1|")


def test_a_rank_script_goes_by_where_a_value_comes_from(port):
    text = "k=$OMPI_COMM_WORLD_RANK\npython t.py --local_rank $k --url tcp://$1:345\n"
    ported = port(text, "torchrun")
    assert ported.text.startswith("k=$RANK\n")
    assert "--master_port 345 --no_python bash job.sh" in ported.start


def test_a_torchrun_rank_script_sets_the_variables_for_its_program(port, run):
    ported = port("python t.py $LOCAL_RANK\n", "srun")
    assert run(f"{RANK_3['srun']}\n{ported.text}") == ["3/1/4|t.py|1|"]


def test_scripts_given_together_need_no_old_variables(port, tmp_path):
    (tmp_path / "rank.sh").write_text("python t.py $OMPI_COMM_WORLD_RANK\n")
    text = "mpirun -np 2 bash rank.sh\n"
    assert "OMPI" not in port(text, "srun", given=["rank.sh"]).text
    alone = port(text, "srun")
    assert "OMPI_COMM_WORLD_RANK=$SLURM_PROCID" in alone.text
    assert "rank.sh" in alone.notes
    assert "rank.sh was not ported along" in alone.text


def test_a_script_with_a_computed_name_is_named(port):
    ported = port('PORT=77\nmpirun -np 2 bash -c "./on_$1.sh $PORT"\n', "torchrun")
    assert "on_$1.sh is started" in ported.notes
    assert '--master_port "$PORT"' in ported.text


def test_srun_around_torchrun(port):
    inner = "torchrun --nnodes 2 --node_rank ${} t.py"
    text = f"#SBATCH -N 2\nsrun -K bash -c '{inner.format('SLURM_NODEID')}'\n"
    bare = port(text, "torchrun")
    assert bare.text.endswith(f"not with sbatch.\nbash -c '{inner.format('NODE_RANK')}'\n")
    assert bare.start.startswith("NODE_RANK=K bash job.sh")
    under_mpi = port(text, "mpirun").text
    assert "ppr:1:node" in under_mpi
    assert inner.format("OMPI_COMM_WORLD_RANK") in under_mpi
    assert port(text, "srun").text == text


def test_the_old_launcher_module(port):
    text = "python -m torch.distributed.launch --use_env --nproc_per_node 2 t.py\n"
    assert port(text, "torchrun").text == "torchrun --nproc_per_node 2 t.py\n"
    assert (
        "t.py '--local-rank=${local_rank}'" in port(text.replace("--use_env", ""), "torchrun").text
    )
    apart = port('D="-m torch.distributed.launch --use_env"\npython $D t.py\n', "torchrun")
    assert 'D="-m torch.distributed.run"' in apart.text


def test_a_flag_that_torchrun_would_misread_is_shielded(port):
    assert "--no_python -- python t.py" in port("mpirun -np 2 python t.py --log x", "torchrun").text


def test_nothing_to_port(port):
    ported = port("python t.py\n", "mpirun")
    assert ported.text == "python t.py\n"
    assert "nothing to port" in ported.notes


@pytest.mark.parametrize(
    ("line", "target", "reason"),
    [
        ("torchrun --nnodes 1:4 t.py", "srun", "no fixed count"),
        ("torchrun --nproc_per_node gpu t.py", "mpirun", "no fixed count"),
        ("torchrun $EXTRA t.py", "mpirun", "cannot be seen"),
        ("horovodrun -np 2 python t.py", "srun", "no port from horovodrun"),
        ("mpirun -np 2 ./solver", "torchrun", "may call MPI"),
        ("mpirun -np 1 python a.py : -np 1 python b.py", "srun", "several programs"),
        ("srun --container-image x python t.py", "mpirun", "does not carry over"),
        ("RANK=0; python t.py $OMPI_COMM_WORLD_RANK", "torchrun", "something else"),
    ],
)
def test_refusals_name_line_and_reason(port, line, target, reason):
    with pytest.raises(ScriptError) as caught:
        port(f"#!/bin/bash\n{line}\n", target)
    assert caught.value.diagnostic.line == 2
    assert reason in caught.value.diagnostic.message


def test_each_command_answers_for_its_own_variables(port):
    text = "srun -N1 -n2 bash -c 'python a.py $SLURM_PROCID'\nsrun -N1 -n2 python b.py\n"
    first, second = port(text, "mpirun").text.split("a.py")
    assert second.startswith(" $OMPI_COMM_WORLD_RANK")
    assert "RANK_SETUP" not in first
    assert '"$RANK_SETUP" rank python b.py' in second
