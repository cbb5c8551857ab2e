"""Ported jobs, started as the port says, under the real launchers."""

from itertools import permutations

import pytest

TWO_BY_TWO = ["node1", "node1", "node2", "node2"]
ONE_HOST = ["node1", "node1"]

each_direction = pytest.mark.parametrize(
    ("source", "target"), list(permutations(["torchrun", "mpirun", "srun"], 2))
)
each_form = pytest.mark.parametrize("form", ["shell", "python"])


def port_and_start(workspace, source, target, form):
    command = workspace.convert(f"{source}_two_hosts.sh", form, "--launcher", target)
    return workspace.start(command)


@each_form
@each_direction
def test_job_trains_on_two_hosts(workspace, source, target, form):
    assert set(port_and_start(workspace, source, target, form)) == {0}
    workspace.assert_trained(TWO_BY_TWO)


@each_form
@each_direction
def test_failing_rank_ends_and_fails_the_job(workspace, source, target, form):
    (workspace.folder / "please-fail").touch()
    assert 0 not in port_and_start(workspace, source, target, form)
    assert (workspace.folder / "failed").exists()


@pytest.mark.parametrize(("target", "form"), [("mpirun", "python"), ("srun", "shell")])
def test_standalone_job_trains(workspace, target, form):
    command = workspace.convert("torchrun_one_host.sh", form, "--launcher", target)
    assert workspace.start(command) == [0]
    host = workspace.reports()[0]["host"]  # Slurm may choose either
    workspace.assert_trained([host, host])


@pytest.mark.parametrize(
    ("source", "target", "form"),
    [
        ("mpirun", "torchrun", "shell"),
        ("mpirun", "torchrun", "python"),
        ("mpirun", "srun", "python"),
        ("torchrun", "mpirun", "shell"),
        ("torchrun", "srun", "shell"),
    ],
)
def test_rank_script_keeps_its_bindings(workspace, source, target, form):
    command = workspace.convert(f"{source}_rank.sh", form, "--launcher", target)
    assert set(workspace.start(command)) == {0}
    workspace.assert_trained(TWO_BY_TWO)
    devices = [report["device"] for report in workspace.reports()]
    assert devices == ["first", "second", "first", "second"]


@each_form
def test_torch_distributed_launch_becomes_torchrun(workspace, form):
    assert workspace.start(workspace.convert("launch.sh", form, "--launcher", "torchrun")) == [0]
    workspace.assert_trained(ONE_HOST)
    # The old launcher passed the local rank as an argument.
    assert [report["arguments"] for report in workspace.reports()] == [
        ["--note", "it's two words"]
    ] * 2


@pytest.mark.parametrize(
    ("job", "form", "options"),
    [
        pytest.param("srun_two_hosts", "shell", [], id="shell"),
        pytest.param("srun_two_hosts", "python", [], id="python"),
        pytest.param("srun_two_hosts", "python", ["--launcher", "mpirun"], id="to-mpirun"),
        pytest.param("srun_torchrun", "shell", ["--launcher", "mpirun"], id="nested-to-mpirun"),
    ],
)
def test_converted_batch_script_runs_under_sbatch(workspace, job, form, options):
    workspace.convert(f"{job}.sh", form, *options)
    assert workspace.start(f"sbatch {job}.{'py' if form == 'python' else 'sh'}") == [0]
    workspace.assert_trained(TWO_BY_TWO)


@each_form
@pytest.mark.parametrize("job", ["srun_own_name.sh", "srun_torchrun.sh"])
def test_nodes_meet_without_slurm(workspace, job, form):
    command = workspace.convert(job, form, "--launcher", "torchrun")
    assert workspace.start(command) == [0, 0]
    workspace.assert_trained(TWO_BY_TWO)


@each_form
@pytest.mark.parametrize(
    ("job", "hosts"),
    [("deepspeed_one_host.sh", ONE_HOST), ("deepspeed_two_hosts.sh", TWO_BY_TWO)],
    ids=["one-host", "two-hosts"],
)
def test_job_from_deepspeed_trains(workspace, job, hosts, form):
    assert set(workspace.start(workspace.convert(job, form, "--launcher", "torchrun"))) == {0}
    workspace.assert_trained(hosts)


def test_job_from_accelerate_trains(workspace):
    command = workspace.convert("accelerate_one_host.sh", "shell", "--launcher", "torchrun")
    assert workspace.start(command) == [0]
    workspace.assert_trained(ONE_HOST)
