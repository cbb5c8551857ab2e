"""A folder that both hosts share, in which a test ports a job, starts it and reads its results."""

import json
import shutil
import subprocess
import time
from pathlib import Path

from tests.real.cluster import PATIENCE, end

JOBS = Path(__file__).parent / "jobs"
CHECKOUT = Path(__file__).parents[2]


class Workspace:
    def __init__(self, cluster, folder):
        self.cluster = cluster
        self.folder = folder
        for name in ("train.py", "hostfile"):
            shutil.copy(JOBS / name, folder)

    def copy(self, name):
        shutil.copy(JOBS / name, self.folder)

    def run(self, commands, **environment):
        """Run each host's shell command, all at once, and return their statuses."""
        log = self.folder / "output.out"
        with log.open("a") as output:
            started = [
                subprocess.Popen(
                    self.cluster.on(host, "bash", "-c", command),
                    cwd=self.folder,
                    env=self.cluster.environment | environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
                for host, command in commands.items()
            ]
        deadline = time.monotonic() + PATIENCE
        try:
            return [process.wait(deadline - time.monotonic()) for process in started]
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
