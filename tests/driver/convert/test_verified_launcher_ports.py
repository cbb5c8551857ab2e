"""`--verify` compares the ranks of a launcher port, started as its account says."""

from dataclasses import replace
from pathlib import Path

import pytest

from transpile import api
from transpile.driver.convert.options import Options
from transpile.driver.convert.output_verification import pairs_to_verify, verify_all
from transpile.verify.result_text import describe
from transpile.verify.results import Verdict

pytestmark = pytest.mark.usefixtures("sandboxed")

JOBS = Path(__file__).parents[2] / "real/jobs"
ONCE_FOR_THE_JOB = """#!/bin/bash
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
export MASTER_ADDR=$(hostname) MASTER_PORT=$((20000 + RANDOM % 1000))
stamp=$(date +%H%M)
mkdir -p "runs/$stamp"
export LOGS=runs/$stamp/logs
echo "started at $stamp"
srun python train.py --out "runs/$stamp" --seed $RANDOM --tmp $(mktemp -d) > "runs/$stamp/log"
"""


def ported(scripts, folder, launcher, *, shell=True):
    return api.convert(scripts, Options(folder / "out", shell=shell, launcher=launcher))


def verified(results):
    found = list(verify_all(pairs_to_verify(results)))
    print(*(line for one in found for line in describe(one)), sep="\n")
    return found


@pytest.mark.parametrize(
    ("job", "launcher", "shell"),
    [
        ("torchrun_two_hosts.sh", "mpirun", False),
        ("torchrun_rank.sh", "srun", True),
        ("mpirun_two_hosts.sh", "srun", True),
        ("mpirun_rank.sh", "torchrun", False),
        ("srun_torchrun.sh", "torchrun", True),
        ("srun_own_name.sh", "torchrun", True),
        ("launch.sh", "mpirun", True),
    ],
)
def test_ports_that_work_under_the_real_launchers_pass(tmp_path, job, launcher, shell):
    [found] = verified(ported(JOBS / job, tmp_path, launcher, shell=shell))
    assert (found.verdict, found.by_rank) == (Verdict.SAME, True)


@pytest.mark.parametrize("shell", [True, False])
def test_values_that_became_inputs_are_given(tmp_path, shell):
    (tmp_path / "job.sh").write_text(ONCE_FOR_THE_JOB)
    [found] = verified(ported(tmp_path / "job.sh", tmp_path, "torchrun", shell=shell))
    assert (found.verdict, found.by_rank) == (Verdict.SAME, True)


def test_a_launcher_behind_env_in_python(tmp_path):
    (tmp_path / "job.sh").write_text("#!/bin/bash\nmpirun -np 2 -x A=1 python train.py\n")
    [found] = verified(ported(tmp_path / "job.sh", tmp_path, "srun", shell=False))
    assert found.verdict is Verdict.SAME


def test_a_dropped_question_to_slurm_is_not_taken_for_the_job(tmp_path):
    (tmp_path / "job.sh").write_text(
        "#!/bin/bash\n#SBATCH --nodes=2\n"
        "export MASTER_ADDR=$(scontrol show hostnames $SLURM_JOB_NODELIST | head -n 1)\n"
        'export CMD="torchrun --nnodes 2 --master_addr $MASTER_ADDR" ARGS="t.py --sizes 3 4 5"\n'
        "srun bash -c '$CMD --node_rank $SLURM_PROCID $ARGS'\n"
    )
    [found] = verified(ported(tmp_path / "job.sh", tmp_path, "torchrun"))
    assert found.verdict is Verdict.SAME


def test_a_wrong_start_command_shows(tmp_path):
    [result] = ported(JOBS / "mpirun_two_hosts.sh", tmp_path, "torchrun")
    start = result.account.start.replace("NODE_RANK=K", "NODE_RANK=0")
    [found] = verified([replace(result, account=replace(result.account, start=start))])
    assert "meeting" in {difference.aspect for difference in found.differences}


@pytest.mark.parametrize("shell", [True, False])
def test_a_rank_script_runs_as_ported_in_the_same_run(tmp_path, shell):
    scripts = [tmp_path / "job.sh", tmp_path / "rank.sh"]
    scripts[0].write_text("#!/bin/bash\nmpirun -np 2 bash ./rank.sh\n")
    scripts[1].write_text("#!/bin/bash\npython train.py --rank $OMPI_COMM_WORLD_RANK\n")
    job, rank = ported(scripts, tmp_path, "torchrun", shell=shell)
    assert [one.verdict for one in verified([job, rank])] == [Verdict.SAME] * 2
    assert verified([job])[0].verdict is Verdict.DIFFERS


def test_a_listed_change_of_the_environment_passes(tmp_path):
    script = tmp_path / "job.sh"
    script.write_text("#!/bin/bash\nexport A=1\nsrun -N1 -n2 --export=PATH python train.py\n")
    [result] = ported(script, tmp_path, "torchrun")
    assert verified([result])[0].verdict is Verdict.SAME
    assert api.verify(script, result.output, by_rank=True)[0].verdict is Verdict.DIFFERS
