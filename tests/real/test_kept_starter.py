"""Jobs in which the real srun or mpirun starts one torchrun on each node."""

import pytest

from tests.real.test_ports import TWO_BY_TWO, each_form

KEEP = ("--launcher", "torchrun", "--keep-starter")


@each_form
@pytest.mark.parametrize("job", ["srun_sized_tasks", "srun_two_hosts", "mpirun_two_hosts"])
def test_job_trains_on_two_hosts(workspace, job, form):
    command = workspace.convert(f"{job}.sh", form, *KEEP)
    assert workspace.start(command.replace(f"{job}.sh", name_of(job, form))) == [0]
    workspace.assert_trained(TWO_BY_TWO)
    ported = (workspace.folder / name_of(job, form)).read_text()
    assert "torchrun" in ported and job.partition("_")[0] in ported


@pytest.mark.parametrize("job", ["srun_sized_tasks", "mpirun_two_hosts"])
def test_failing_rank_ends_and_fails_the_job(workspace, job):
    (workspace.folder / "please-fail").touch()
    assert workspace.start(workspace.convert(f"{job}.sh", "shell", *KEEP)) != [0]
    assert (workspace.folder / "failed").exists()


def name_of(job, form):
    return f"{job}.{'py' if form == 'python' else 'sh'}"
