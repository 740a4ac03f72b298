"""A real one-host Slurm with three fake GPUs, in a network namespace of its own.

Its clients find it through SLURM_CONF alone. pyproject.toml loads this module as a plugin, so any
test can ask for the `cluster` fixture.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
import yaml

PROFILE = Path(__file__).parents[2] / "profiles" / "slurm"
UNPACKED = Path(sys.prefix, "slurm", "usr")
SEARCH_PATH = f"{UNPACKED / 'bin'}:{UNPACKED / 'sbin'}:{os.environ['PATH']}:/usr/sbin"
CONFIGURATION = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={home}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={home}
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=500
GresTypes=gpu
JobSubmitPlugins=lua
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
ReturnToService=2
KillWait=2
MinJobAge=3600
NodeName={host} NodeAddr=127.0.0.1 CPUs=16 RealMemory=64000 Gres=gpu:{gpu_type}:3
PartitionName=cpu Nodes={host} MaxTime=1-00:00:00 State=UP Default=YES
PartitionName=gpu Nodes={host} MaxTime=1-00:00:00 State=UP
PartitionName=all Nodes={host} MaxTime=1-00:00:00 State=UP
"""
# The controller's own rules, in place of a second node and an accounting database.
POLICY = """
function slurm_job_submit(job, partitions, uid)
    local partition, gres = job.partition or "cpu", job.tres_per_node or ""
    if partition ~= "all" and (partition == "gpu") ~= (gres ~= "") then
        slurm.log_user("GPU jobs, and no others, belong in the gpu partition")
        return slurm.ERROR
    end
    local queued = 0
    for _, other in pairs(slurm.jobs) do
        if other.job_state % 256 <= 1 then queued = queued + 1 end
    end
    if queued >= {submit_limit} then
        slurm.log_user("QOSMaxSubmitJobPerUserLimit")
        return slurm.ESLURM_ACCOUNTING_POLICY
    end
    local file = io.open("{home}/accepted", "a")
    local fields = {{job.name, partition, job.account or "", job.qos or "", gres, job.time_limit}}
    file:write(table.concat(fields, "|"), "\\n")
    file:close()
    return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
"""


@dataclass(frozen=True)
class Request:
    name: str
    partition: str
    account: str
    qos: str
    gres: str
    minutes: int


@dataclass(frozen=True)
class Cluster:
    home: Path
    inside: list[str]
    """The words that put a command inside the cluster."""
    gpu_type: str

    def call(self, *command):
        done = subprocess.run([*self.inside, *command], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def write_profile(self, folder, site=None, **options):
        """Writes the shipped profile for this cluster; `site` changes its `default-resources`."""
        profile = folder / "profiles" / "slurm"
        shutil.copytree(PROFILE, profile, dirs_exist_ok=True)
        config = yaml.safe_load((profile / "config.yaml").read_text())
        here = {"slurm_partition": "cpu", "gpu_partition": "gpu", "gpu_type": self.gpu_type}
        config["default-resources"] |= here | (site or {})
        config |= {"seconds-between-status-checks": 1, "latency-wait": 3} | options
        (profile / "config.yaml").write_text(yaml.safe_dump(config))

    def requests(self):
        """What each accepted job asked for, in order."""
        accepted = self.home / "accepted"
        lines = accepted.read_text().splitlines() if accepted.exists() else []
        rows = [line.replace("gres:", "").split("|") for line in lines]
        return [Request(*row[:-1], int(float(row[-1]))) for row in rows]

    def queue(self, *filters):
        """The ids of the jobs that have not ended."""
        return self.call("squeue", "--noheader", "--format=%i", *filters).split()

    def forget_jobs(self):
        """Starts the controller again without its saved state."""
        controller = psutil.Process(int((self.home / "slurmctld.pid").read_text()))
        controller.kill()
        wait_until(lambda: not controller.is_running() or controller.status() == "zombie")
        subprocess.run([*self.inside, "slurmctld", "-c"], check=True)


@pytest.fixture
def cluster():
    """A new cluster for each test, which takes two seconds. Several can run at once."""
    with running() as started:
        yield started


@contextmanager
def running(gpu_type="a6000", submit_limit=1000, in_etc=False):
    """Starts a cluster. With `in_etc`, jobs also find its configuration in /etc/slurm."""
    from studies import require_tool

    require_tool(_available(), "needs root and Slurm: run .ci/system-packages")
    # A short path, as a socket's name is limited.
    with tempfile.TemporaryDirectory() as folder, _network() as enter:
        home = Path(folder)
        _configure(home, gpu_type=gpu_type, submit_limit=submit_limit)
        inside = [*enter, "env", f"PATH={SEARCH_PATH}", f"SLURM_CONF={home}/slurm.conf"]
        munge = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
        mounted = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/slurm && "$@"', home]
        for command in (
            ["ip", "link", "set", "lo", "up"],
            # With one address only, the daemons cannot resolve their own host.
            ["ip", "addr", "add", "127.0.0.2/8", "dev", "lo"],
            ["mungekey", "--create", f"--keyfile={home}/munge.key"],
            ["munged", "--force", f"--socket={home}/munge.socket", *munge],
            ["slurmctld", "-L", f"{home}/slurmctld.log"],
            [*(mounted if in_etc else []), "slurmd", "-L", f"{home}/slurmd.log"],
        ):
            subprocess.run([*inside, *command], check=True)
        wait_until(
            lambda: b"idle" in subprocess.run([*inside, "sinfo"], capture_output=True).stdout
        )
        yield Cluster(home, inside, gpu_type)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.5)


def _available():
    tools = ["slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare"]
    return os.geteuid() == 0 and all(shutil.which(tool, path=SEARCH_PATH) for tool in tools)


def _configure(home, **settings):
    (home / "spool").mkdir()
    for number in range(3):
        os.mknod(home / f"gpu{number}", 0o20666, os.makedev(1, 3))
    settings |= {"host": socket.gethostname().partition(".")[0], "home": home}
    (home / "slurm.conf").write_text(CONFIGURATION.format(**settings))
    (home / "job_submit.lua").write_text(POLICY.format(**settings))
    (home / "gres.conf").write_text(f"Name=gpu Type={settings['gpu_type']} File={home}/gpu[0-2]\n")


@contextmanager
def _network():
    """Yields the words that enter a new network namespace, and ends all that runs in it."""
    holding = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        namespace = Path(f"/proc/{holder.pid}/ns/net").readlink()
        assert namespace != Path("/proc/self/ns/net").readlink()
        try:
            yield ["nsenter", "-t", str(holder.pid), "--net"]
        finally:
            for process in psutil.process_iter():
                with suppress(OSError, psutil.Error):
                    if Path(f"/proc/{process.pid}/ns/net").readlink() == namespace:
                        process.kill()
