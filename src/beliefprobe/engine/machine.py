"""The GPUs that a run may use: the cluster profile's, or this machine's."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from beliefprobe.engine.site import read_site


@dataclass(frozen=True)
class Machine:
    """The cores and GPUs that jobs are planned for."""

    cores: int = 1
    """For one job at most."""
    gpus: int = 0
    gpu_memory_gb: float = 0
    gpu_type: str | None = None
    """Slurm's name for them; `any` where it has none, and None without Slurm."""
    local_gpus: list[str] = field(default_factory=list)

    def gres(self, gpus: int) -> str:
        """Returns Slurm's `--gres` for this many GPUs, or nothing."""
        if not (gpus and self.gpu_type):
            return ""
        return f"gpu:{gpus}" if self.gpu_type == "any" else f"gpu:{self.gpu_type}:{gpus}"


def machine_of(workflow: Any) -> Machine:
    """Returns the machine that a Snakemake workflow's options describe."""
    settings = workflow.resource_settings
    resources = {name: value.raw for name, value in (settings.default_resources or {}).items()}
    return find_machine(settings.cores or 1, resources)


def find_machine(cores: int, resources: Mapping[str, Any]) -> Machine:
    """Returns the cluster that a profile's `default-resources` describe, or else this machine."""
    if site := read_site(resources):
        gpus = int(site.get("gpu_count", "gpu_type" in resources))
        memory = float(site.get("gpu_memory_gb", 48))
        return Machine(cores, gpus, memory, site.get("gpu_type", "any"))
    memory_of = _local_gpus()
    return Machine(cores, len(memory_of), min(memory_of.values(), default=0), None, [*memory_of])


def _local_gpus() -> dict[str, float]:
    """Gigabytes by device id, without loading CUDA into the main process."""
    if not shutil.which("nvidia-smi"):
        return {}
    query = ["nvidia-smi", "--query-gpu=uuid,memory.total", "--format=csv,noheader,nounits"]
    listing = subprocess.run(query, capture_output=True, text=True)
    cards = [line.split(", ") for line in listing.stdout.splitlines() if line.startswith("GPU-")]
    memory_of = {uuid: float(mib) / 1024 for uuid, mib in cards if mib.isdigit()}
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None or not memory_of:
        return memory_of
    devices = [name.strip() for name in visible.split(",")]
    return {name: min(memory_of.values()) for name in devices if name and name[0] != "-"}
