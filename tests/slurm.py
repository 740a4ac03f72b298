"""A real one-host Slurm with three fake GPUs, in a network namespace of its own."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

UNPACKED = Path(sys.prefix, "slurm", "usr")
SEARCH_PATH = f"{UNPACKED / 'bin'}:{UNPACKED / 'sbin'}:{os.environ['PATH']}:/usr/sbin"
CLIENTS = [
    "srun",
    "sbatch",
    "squeue",
    "scancel",
    "sinfo",
    "scontrol",
    "sacct",
    "sacctmgr",
    "sshare",
]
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
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
ReturnToService=2
KillWait=2
MinJobAge=3600
NodeName={host} NodeAddr=127.0.0.1 CPUs=16 RealMemory=64000 Gres=gpu:a6000:3
PartitionName=main Nodes={host} Default=YES MaxTime=INFINITE State=UP
"""


def available():
    tools = ["slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare"]
    return os.geteuid() == 0 and all(shutil.which(tool, path=SEARCH_PATH) for tool in tools)


@contextmanager
def cluster(home):
    """Yields the words that put a command inside the cluster."""
    _configure(home)
    holder = subprocess.Popen(
        ["unshare", "--net", "sh", "-c", "echo; exec sleep 1800"], stdout=subprocess.PIPE
    )
    holder.stdout.readline()
    variables = [f"PATH={home}/bin:{SEARCH_PATH}", f"SLURM_CONF={home}/slurm.conf"]
    inside = ["nsenter", "-t", str(holder.pid), "--net", "env", *variables]
    munge_files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
    try:
        for command in (
            ["ip", "link", "set", "lo", "up"],
            # With one address only, the daemons cannot resolve their own host.
            ["ip", "addr", "add", "127.0.0.2/8", "dev", "lo"],
            ["mungekey", "--create", f"--keyfile={home}/munge.key"],
            ["munged", "--force", f"--socket={home}/munge.socket", *munge_files],
            ["slurmctld", "-L", f"{home}/slurmctld.log"],
            ["slurmd", "-L", f"{home}/slurmd.log"],
        ):
            subprocess.run([*inside, *command], check=True)
        wait_until(
            lambda: b"idle" in subprocess.run([*inside, "sinfo"], capture_output=True).stdout
        )
        yield inside
    finally:
        _end_all_inside(holder.pid)
        holder.wait()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.5)


def _configure(home):
    for folder in ("spool", "bin"):
        (home / folder).mkdir(parents=True)
    for number in range(3):
        os.mknod(home / f"gpu{number}", 0o20666, os.makedev(1, 3))
    host = socket.gethostname().partition(".")[0]
    (home / "slurm.conf").write_text(CONFIGURATION.format(host=host, home=home))
    (home / "gres.conf").write_text(f"Name=gpu Type=a6000 File={home}/gpu[0-2]\n")
    # Snakemake strips SLURM_CONF from a job's environment.
    for client in CLIENTS:
        real = shutil.which(client, path=SEARCH_PATH)
        (home / "bin" / client).write_text(
            f'#!/bin/sh\nSLURM_CONF={home}/slurm.conf exec {real} "$@"\n'
        )
        (home / "bin" / client).chmod(0o755)


def _end_all_inside(holder):
    namespace = Path(f"/proc/{holder}/ns/net").readlink()
    assert namespace != Path("/proc/self/ns/net").readlink()
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if Path(f"/proc/{process.pid}/ns/net").readlink() == namespace:
                process.kill()
