"""A folder that both hosts share, in which a test ports a job, starts it and reads its results."""

import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.real.cluster import HOSTS, PATIENCE, end

JOBS = Path(__file__).parent / "jobs"
CHECKOUT = Path(__file__).parents[2]
# What a user would put for the words in capitals of a start command.
FILLED_IN = {"NODES": "2", "PER_NODE": "2", "HOST": "node1", "FILE": "hosts", "HOSTFILE": "slots"}
FILLED_IN |= {"HOST_OF_NODE_0": "node1", "PORT": "6010"}


class Workspace:
    def __init__(self, cluster, folder):
        self.cluster = cluster
        self.folder = folder
        self.copy("train.py")
        (folder / "hosts").write_text("".join(f"{host}\n" for host in HOSTS))
        (folder / "slots").write_text("".join(f"{host} slots=2\n" for host in HOSTS))

    def copy(self, name):
        shutil.copy(JOBS / name, self.folder)

    def convert(self, job, form, *options):
        """Convert a job into this folder, and return the start command that the port gives."""
        command = [sys.executable, "-m", "transpile", JOBS / job, "--to", form, "-o", self.folder]
        done = subprocess.run([*command, *options], cwd=CHECKOUT, capture_output=True, text=True)
        said = done.stdout + done.stderr
        assert done.returncode == 0, said
        output = self.folder / Path(job).with_suffix(".py" if form == "python" else ".sh").name
        print(said, output.read_text(), sep="\n")
        if given := re.search(r"start it so:\n +(.+)", said):
            return given[1]
        if "#SBATCH" in (JOBS / job).read_text():  # no new command: it starts as before
            return f"sbatch {output.name}"
        return f"./{output.name}" if form == "python" else f"bash {output.name}"

    def start(self, command):
        """Follow a port's start command, and return the status on each host that it names."""
        for word, value in FILLED_IN.items():
            command = re.sub(rf"\b{word}\b(?!=)", value, command)
        command = re.sub(r"\b(JOB_ID|RDZV_ID)=VALUE", r"\1=1", command)
        assert "=VALUE" not in command, f"nothing to fill in for: {command}"  # it would hang
        hosts = HOSTS if "# on each node" in command else HOSTS[:1]
        commands = {host: re.sub(r"\bK\b", str(k), command) for k, host in enumerate(hosts)}
        return self.run(commands)

    def run(self, commands):
        """Run each host's shell command, all at once, and return their statuses."""
        log = self.folder / "output.out"
        with log.open("a") as output:
            started = [
                subprocess.Popen(
                    self.cluster.on(host, "bash", "-c", command),
                    cwd=self.folder,
                    env=self.cluster.environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
                for host, command in commands.items()
            ]
        deadline = time.monotonic() + PATIENCE
        try:
            statuses = [process.wait(deadline - time.monotonic()) for process in started]
            submitted = statuses == [0] and "Submitted batch job" in log.read_text()
            return [self.cluster.batch_status()] if submitted else statuses
        finally:
            for process in started:
                end(process)
            print(commands, *(one.read_text() for one in self.folder.glob("*.out")), sep="\n")

    def reports(self):
        found = [json.loads(one.read_text()) for one in self.folder.glob("report-*.json")]
        return sorted(found, key=lambda report: report["rank"])

    def assert_trained(self, hosts):
        """Each rank ran once, on the host listed for it, and took part in one all-reduce."""
        expected = [
            {
                "rank": rank,
                "local_rank": hosts[:rank].count(host),
                "world_size": len(hosts),
                "host": host,
                "total": 2 ** len(hosts) - 1,
                "note": "it's two words",
                "exported": "first run",
            }
            for rank, host in enumerate(hosts)
        ]
        assert [{key: one[key] for key in expected[0]} for one in self.reports()] == expected
