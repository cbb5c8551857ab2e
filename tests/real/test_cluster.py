"""The jobs work before any port, and the simulated hosts are as unforgiving as real ones."""

import pytest

TWO_BY_TWO = ["node1", "node1", "node2", "node2"]
ORIGINALS = {
    "torchrun_two_hosts.sh": {"node1": "bash", "node2": "NODE_RANK=1 bash"},
    "mpirun_two_hosts.sh": {"node1": "bash"},
    "srun_two_hosts.sh": {"node1": "sbatch"},
}


@pytest.mark.parametrize("job", ORIGINALS)
def test_original_job_trains(workspace, job):
    workspace.copy(job)
    statuses = workspace.run({host: f"{start} {job}" for host, start in ORIGINALS[job].items()})
    assert set(statuses) == {0}
    workspace.assert_trained(TWO_BY_TWO)


def test_a_missing_x_shows_on_the_other_host(workspace):
    probe = "sh -c 'echo $SENT,$FORGOTTEN > $(hostname).txt'"
    command = f"SENT=a FORGOTTEN=b mpirun -np 2 -H node1,node2 -x SENT {probe}"
    assert workspace.run({"node1": command}) == [0]
    assert (workspace.folder / "node1.txt").read_text() == "a,b\n"
    assert (workspace.folder / "node2.txt").read_text() == "a,\n"
