"""Two hosts on one machine, with Open MPI and Slurm between them.

The tests' own namespaces are node1. node2 has another network namespace and host name, at the far
end of a veth pair, so a job that takes `localhost` for its master fails as it would on a cluster.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

ADDRESSES = {"node1": "192.0.2.1", "node2": "192.0.2.2"}  # reserved for documentation
HOSTS = tuple(ADDRESSES)
LOGIN_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"  # without torch: a job has to forward its own PATH
PATIENCE = 180  # seconds; only a hang should reach it

SSH = """\
#!/bin/sh
# Like a login over ssh: another host, another folder, and nothing of the caller's environment.
while [ "${{1#-}}" != "$1" ]; do [ "$1" = -o ] && shift; shift; done
case $1 in
node1) holder={node1} ;;
node2) holder={node2} ;;
*) echo "ssh: no such host: $1" >&2; exit 255 ;;
esac
shift
cd {home}
exec nsenter --target $holder --net --uts env -i HOME={home} PATH={path} sh -c "$*"
"""

PDSH = """\
#!/bin/bash
# As deepspeed calls it: pdsh -S -f N -w HOST,HOST COMMAND..., where %n is each host's number.
IFS=, read -ra hosts <<< "$5"
shift 5
command=$*
for n in "${!hosts[@]}"; do ssh "${hosts[n]}" "${command//%n/$n}" & done
wait
"""

SLURM_CONF = """\
ClusterName=test
SlurmctldHost=node1
SlurmUser=root
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool-%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MessageTimeout=60
ReturnToService=2
KillWait=2
MailProg=/bin/true
GresTypes=gpu
NodeName=node[1-2] CPUs=4 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES State=UP
"""


class Cluster:
    def __init__(self, home: Path):
        self.home = home
        self.daemons = []
        self.holders = {"node1": os.getpid()}  # a process in each host's namespaces
        self.environment = {
            "HOME": str(home),
            "PATH": f"{Path(sys.executable).parent}:{home}/bin:{LOGIN_PATH}",
            "SLURM_CONF": str(home / "slurm.conf"),  # without it, clients ask DNS for a controller
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_plm_rsh_agent": str(home / "bin/ssh"),
        }

    def start(self):
        if not _in_fresh_namespaces():
            raise RuntimeError("these tests rename the host: run them with scripts/test-real")
        self._start_hosts()
        self._start_slurm()

    def stop(self):
        for daemon in reversed(self.daemons):
            end(daemon)

    def on(self, host, *command):
        return ["nsenter", f"--target={self.holders[host]}", "--net", "--uts", *map(str, command)]

    def call(self, *command, host="node1"):
        done = subprocess.run(
            self.on(host, *command),
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, f"{command}: {done.stderr}"
        return done.stdout

    def clear_queue(self):
        self.call("scancel", "--partition=main")
        self._wait_for_empty_queue()

    def batch_status(self):
        """The exit status of the newest job. `sbatch --wait` would poll ever more slowly."""
        self._wait_for_empty_queue()
        jobs = re.findall(
            r"JobId=(\d+).* ExitCode=(\d+):(\d+)", self.call("scontrol", "-o", "show", "job")
        )
        _, status, killed_by = max(tuple(map(int, job)) for job in jobs)
        return 128 + killed_by if killed_by else status

    def _wait_for_empty_queue(self):
        self._wait_for("an empty queue", lambda: not self.call("squeue", "--noheader"))

    def _start_hosts(self):
        holder = self._daemon("node2", ["unshare", "--net", "--uts", "sleep", "infinity"])
        self._wait_for("node2", lambda: Path(f"/proc/{holder}/comm").read_text() == "sleep\n")
        self.holders["node2"] = holder
        self.call(*f"ip link add eth0 type veth peer name eth0 netns {holder}".split())
        for host, address in ADDRESSES.items():
            self.call("hostname", host, host=host)
            self.call("ip", "address", "add", f"{address}/24", "dev", "eth0", host=host)
            for device in ("lo", "eth0"):
                self.call("ip", "link", "set", device, "up", host=host)
        names = "".join(f"{address} {host}\n" for host, address in ADDRESSES.items())
        self._cover("/etc/hosts", f"127.0.0.1 localhost\n{names}")
        self._cover("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
        (self.home / "bin").mkdir()
        ssh = SSH.format(home=self.home, path=LOGIN_PATH, **self.holders)
        for name, text in (("ssh", ssh), ("pdsh", PDSH)):
            (self.home / "bin" / name).write_text(text)
            (self.home / "bin" / name).chmod(0o755)

    def _cover(self, path, text):
        """Replace a system file, in this mount namespace alone."""
        own = self.home / Path(path).name
        own.write_text(text)
        self.call("mount", "--bind", own, path)

    def _start_slurm(self):
        home = self.home
        (home / "slurm.conf").write_text(SLURM_CONF.format(home=home))
        # Ports ask Slurm for GPUs, and any device file will do for one.
        (home / "gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
        self.call("mungekey", "--create", f"--keyfile={home}/munge.key")
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self._daemon("munged", ["munged", "--foreground", f"--socket={home}/munge.sock", *files])
        self._wait_for("munged", (home / "munge.pid").exists)
        self._daemon("slurmctld", ["slurmctld", "-D"])
        for host in HOSTS:
            self._daemon(f"slurmd-{host}", self.on(host, "slurmd", "-D", "-N", host))
        states = ["sinfo", "--noheader", "--Node", "--format=%t"]
        self._wait_for("idle nodes", lambda: self.call(*states).split() == ["idle"] * len(HOSTS))

    def _daemon(self, name, command):
        with (self.home / f"{name}.log").open("w") as log:
            daemon = subprocess.Popen(
                command,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.daemons.append(daemon)
        return daemon.pid

    def _wait_for(self, what, ready):
        deadline = time.monotonic() + PATIENCE
        while all(one.poll() is None for one in self.daemons) and time.monotonic() < deadline:
            with contextlib.suppress(AssertionError):  # a client may come before its daemon
                if ready():
                    return
            time.sleep(0.1)
        logs = "".join(f"\n{log.name}:\n{log.read_text()}" for log in self.home.glob("*.log"))
        raise RuntimeError(f"gave up waiting for {what}{logs}")


def _in_fresh_namespaces():
    """Whether process 1 is the shell of scripts/test-real, and no network is up."""
    if os.getppid() != 1 or b"tests/real" not in Path("/proc/1/cmdline").read_bytes():
        return False
    return not subprocess.check_output(["ip", "link", "show", "up"])


def end(process):
    """Stop a process that leads its own session, with its group."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            os.killpg(process.pid, number)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
