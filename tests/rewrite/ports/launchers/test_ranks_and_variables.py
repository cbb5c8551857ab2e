"""A port starts as many ranks as the old command did, with the same variables, or is refused."""

import re

import pytest

from transpile.diagnostics import ScriptError


def script(header, command):
    return "#!/bin/bash\n" + (f"#SBATCH {header}\n" if header else "") + command + "\n"


def code_of(ported):
    return " ".join(re.sub(r"(?m)^ *#.*|\\\n", "", ported.text).split())


@pytest.mark.parametrize(
    ("header", "command", "nodes", "each"),
    [
        ("-N 2 --gpus-per-node=8 --ntasks-per-gpu=1", "srun", 2, 8),
        ("-N 2 --gres=gpu:a100:4 --gpus-per-task=1", "srun", 2, 4),
        ("-N 2 -G 8 --ntasks-per-gpu 2", "srun", 2, 8),
        ("-N 2 -n 8 --ntasks-per-node=8", "srun", 2, 4),
        ("-N 2 --ntasks-per-node=8", "srun -n 4 --ntasks-per-node 4", 2, 2),
        ("-N 2 -n 8", "srun --ntasks-per-node=1", 2, 4),
        ("-N 2 -n 8", "srun -n $SLURM_NTASKS", 2, 4),
        ("-n 12 --ntasks-per-node=8", "srun", 2, 6),
        ("", "srun -N2 -n8 --tasks-per-node=8", 2, 4),
        ("-N 4 --ntasks-per-node=8", "mpirun -np 16", 2, 8),
        ("-N 2 --ntasks-per-node=8", "mpirun", 2, 8),
        ("-N 2 -n 16", "mpirun", 2, 8),
        ("-N 2 --ntasks-per-node=8", "mpirun -npernode 2", 2, 2),
        ("-N 2 --ntasks-per-node=8", "mpirun -np 8 --map-by node", 2, 4),
        ("", "mpirun -np 16 -H a:8,b:8,c:8", 2, 8),
        ("", "mpirun -H a,a,b,b", 2, 2),
        ("", "mpiexec -n 8 -ppn 4 -hosts a,b,c", 2, 4),
    ],
)
def test_counts(port, header, command, nodes, each):
    text = script(header, f"{command} python t.py")
    for target in {"torchrun", "mpirun", "srun"} - {command.split()[0]}:
        wanted = {
            "torchrun": rf"--nnodes {nodes} .*--nproc_per_node {each} ",
            "mpirun": rf"-np ({nodes * each}|\"\$SLURM_NTASKS\") .*ppr:({each}|\$\(\(.*\)\)):node",
            "srun": rf"--nodes={nodes} --ntasks={nodes * each} --ntasks-per-node={each} ",
        }
        assert re.search(wanted[target], code_of(port(text, target))), target


@pytest.mark.parametrize(
    ("header", "command", "wanted"),
    [
        ("-N 2 --ntasks-per-node=8", "mpirun -np 8", "--standalone --nproc_per_node 8 "),
        ("", "mpirun -np 4 -npernode 8 --hostfile h", "--standalone --nproc_per_node 4 "),
        ("-G 8 --gpus-per-task=1", "srun", "--nproc_per_node $((8 / ${NNODES:?})) "),
        ("-N 2-4 --ntasks-per-node=8", "srun", '--nnodes "${NNODES:?}" '),
        ("-w n[1-2]", "srun", '--nnodes "${NNODES:?}" '),
        ("", "srun -N 2 -n ${1:-16} --ntasks-per-node 8", "--nproc_per_node $((${1:-16} / 2)) "),
        ("", "G=${1:-8}; mpirun -np $G -H localhost:$G -map-by slot", 'one --nproc_per_node "$G" '),
        ("", "mpirun -np ${1:-8} -H a:8,b:8", "--nproc_per_node $((${1:-8} / 2)) "),
    ],
)
def test_counts_under_torchrun(port, header, command, wanted):
    assert wanted in code_of(port(script(header, f"{command} python t.py"), "torchrun"))


@pytest.mark.parametrize(
    ("header", "command", "reason"),
    [
        ("", "mpirun -np 12 -npernode 8 python t.py", "do not divide"),
        ("", "mpirun -np 6 -H a:4,b:2 python t.py", "do not divide"),
        ("-N 2 --ntasks-per-node=4", "mpirun -np 6 python t.py", "do not divide"),
        ("-N 2 --gres=gpu:2", "srun --ntasks-per-gpu=1 python t.py", "state --ntasks"),
        ("", "srun -G 8 --gpus-per-task=1 python t.py", "state --ntasks"),
        ("-N 1\n#SBATCH hetjob\n#SBATCH -N 2", "srun python t.py", "several components"),
        ("-N 2", "SLURM_NTASKS=4 srun python t.py", "takes a setting from"),
        ("-N 2 --ntasks-per-node=8", "srun torchrun --nnodes 2 t.py", "8 tasks on each node"),
        ("", "srun -n 2 --brand-new ./train in.txt", "where the program begins"),
    ],
)
def test_refused(port, header, command, reason):
    with pytest.raises(ScriptError, match=reason):
        port(script(header, command), "torchrun")


def test_a_script_that_serves_both_as_a_rank_and_as_a_node(port, tmp_path):
    both = 'if [ "$1" = mpi ]; then\n  python t.py --rank $PMI_RANK\nelse\n  torchrun t.py\nfi\n'
    assert "--rank $RANK" in port(both, "torchrun").text
    (tmp_path / "both.sh").write_text(both)
    driver = port("mpiexec -n 8 -ppn 8 bash both.sh mpi\n", "torchrun", ["both.sh"])
    assert "--nproc_per_node 8 --no_python bash both.sh mpi" in code_of(driver)
    with pytest.raises(ScriptError, match="ranks on some branches"):
        port("mpiexec -n 8 -ppn 8 bash both.sh $1\n", "torchrun", ["both.sh"])


@pytest.mark.parametrize(
    ("command", "target", "wanted"),
    [
        ('mpirun -n 2 -mca mca_base_env_list "A=1;B=$C d;E"', "torchrun", 'env A=1 B="$C d" torch'),
        ("mpirun -n 2 --gmca mca_base_env_list 'A=1;B=$C'", "srun", "env A=1 B='$C' srun"),
        ("mpirun -n 2 --mca btl ^openib --mca plm_rsh_args -q", "srun", "_MCA_btl=^openib srun"),
        ("mpirun -n 2 --omca pml ucx", "srun", "env OMPI_MCA_pml=ucx srun"),
        ("mpiexec -n 2 -genv A 1 -env B=2,3", "mpirun", "-x A=1 -x B=2,3 "),
        ("mpiexec -n 2 -ppn 2 -f $1", "mpirun", '--hostfile "$1" '),
        ("mpiexec -n 4 -ppn 2 -hosts a,b", "mpirun", "--host a,b "),
        (
            "export A=0; srun -N1 -n2 --export=ALL,A=1,B=${C:-1,2}",
            "torchrun",
            '; env B="${C:-1,2}"',
        ),
        ("export A=0; srun -N1 -n2 --export=A=1,ALL", "mpirun", "--bind-to none bash"),
        ("export A=0; srun -N1 -n2 --export=PATH,A=1", "mpirun", "-x A=1 "),
        (
            "export MASTER_PORT=1; torchrun --master_port 2 --no_python",
            "srun",
            "MASTER_PORT=2 srun",
        ),
    ],
)
def test_variables(port, command, target, wanted):
    assert wanted in code_of(port(f"{command} python t.py\n", target))


@pytest.mark.parametrize(
    ("header", "command", "wanted"),
    [
        ("", "export A=1; srun -N1 -n2 --export=PATH", "now get them, such as A"),
        ("-N 1 --export=NONE", "srun", "now get them"),
        ("-N 2 --ntasks-per-node=2 -m cyclic", "srun", "-m cyclic"),
        ("-N 2 -D /data", "srun", "-D /data"),
        ("-N 2 --ntasks-per-node=2", "srun --ntasks-per-node=1", "starts the job's 4"),
        ("", "srun -N1 -n2 --gpus-per-task=1", "--gpus-per-task=1"),
        ("", "mpirun -np $1 -npernode 8", "$1 must be a multiple of 8"),
        ("", "mpirun -np 8 -H a:8,b:8", "first host of -H a:8,b:8"),
        ("", "mpiexec -n 4 -hosts a,b", "in their own ways"),
        ("", "mpirun -n 2 --mca rmaps_base_mapping_policy node", "rmaps_base_mapping_policy"),
    ],
)
def test_listed_for_a_person(port, header, command, wanted):
    assert wanted in port(script(header, f"{command} python t.py"), "torchrun").todo


@pytest.mark.parametrize(
    "command", ["mpirun -np 8 --bycore", "mpirun -np 8 -s", "mpirun -np 8 --gomca a b"]
)
def test_no_option_swallows_the_program(port, command):
    assert code_of(port(f"{command} ./train in.txt\n", "srun")).endswith("=ALL ./train in.txt")


def test_a_count_that_slurm_chooses_keeps_the_job_under_sbatch(port):
    ported = port(script("-N 2-4 --ntasks-per-node=8", "srun python t.py"), "mpirun")
    assert not ported.start
    assert "submit it as before" in ported.notes


def test_a_maximum_per_node_stays_in_slurms_variable(port):
    ported = port(script("-N 2 -n 8 --ntasks-per-node=8", "srun python t.py"), "mpirun")
    assert "export SLURM_NTASKS_PER_NODE=8" in ported.text


def test_an_mpich_rank_script_reads_open_mpis_variables(port):
    assert "$OMPI_COMM_WORLD_RANK" in port("python t.py --rank $PMI_RANK\n", "mpirun").text


@pytest.mark.parametrize("comment", ["", "  # for torch"])
def test_a_copy_that_the_launcher_makes_needless_goes(port, comment):
    text = f"export LOCAL_RANK=$OMPI_COMM_WORLD_LOCAL_RANK{comment}\npython train.py\n"
    ported = port(text, "torchrun").text
    assert "LOCAL_RANK=" not in ported and comment.strip() in ported
