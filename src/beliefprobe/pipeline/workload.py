"""GPUs, memory and time for each kind of job, from the sizes of the model and the data.

Times are generous guesses for an A6000. A job that runs out resumes, and gets more.
"""

from dataclasses import dataclass, replace
from math import ceil

from beliefprobe.core.blocks import MAX_ROWS, block_count, shard_name
from beliefprobe.core.errors import InputError
from beliefprobe.core.gpus import WEIGHTS_SHARE_OF_A_GPU
from beliefprobe.engine.graph import Resources
from beliefprobe.engine.machine import Machine
from beliefprobe.pipeline.model_facts import ModelFacts

GPU_BYTES_PER_SECOND, GPU_FLOPS, MIN_STEP_SECONDS = 3e11, 3e13, 0.04
ROWS_DECODED_AT_ONCE = 48
CPU_FLOPS = 1e10
CHARACTERS_PER_TOKEN = 3
# Of a first attempt. The executor holds every attempt to the profile's `max_hours`.
MAX_MINUTES = 8 * 60
PROCESS_MB = 1500
# One for each fold.
LAYERS_HELD = 5


@dataclass(frozen=True)
class Workload:
    """One model on one data set."""

    machine: Machine
    model: ModelFacts
    dtype: str
    rows: int
    given_tokens: int
    new_tokens: int = 0
    """At most, for each row."""
    wanted_shards: int | None = None

    @property
    def weight_bytes(self) -> int:
        return self.model.weight_bytes(self.dtype)

    @property
    def gpus(self) -> int:
        if not self.machine.gpus:
            return 0
        room = WEIGHTS_SHARE_OF_A_GPU * self.machine.gpu_memory_gb * 2**30
        gpus = ceil(self.weight_bytes / room)
        if gpus > self.machine.gpus and self.machine.gpu_type:
            raise InputError(
                f"{self.model.source} needs {gpus} GPUs of {self.machine.gpu_memory_gb:.0f} GB in "
                f"{self.dtype}, and the profile has {self.machine.gpus}."
            )
        return min(gpus, self.machine.gpus)

    @property
    def shards(self) -> int:
        filling = self.machine.gpus // self.gpus if self.gpus else 1
        return min(self.wanted_shards or filling, block_count(self.rows))

    @property
    def shard_names(self) -> list[str]:
        return [shard_name(index, self.shards) for index in range(self.shards)]

    def store_bytes(self, layers: int, positions: int) -> int:
        """Returns the size of the states at this many layers and positions."""
        return 4 * self.rows * layers * positions * self.model.width

    def generating(self, repeats: float = 1) -> Resources:
        """Returns what one shard needs to answer each of its rows `repeats` times."""
        step = max(MIN_STEP_SECONDS, self.weight_bytes / GPU_BYTES_PER_SECOND)
        steps = self.new_tokens * ceil(repeats * self.rows / self.shards / ROWS_DECODED_AT_ONCE)
        return self._on_model(steps * step, extra_mb=0)

    def extracting(self, layers: int, positions: int) -> Resources:
        """Returns what one shard needs for a forward pass over each of its rows."""
        tokens = (self.given_tokens + self.rows * self.new_tokens) / self.shards
        block_mb = self.store_bytes(layers, positions) * min(1, MAX_ROWS / self.rows) / 1e6
        return self._on_model(2 * self.model.parameters * tokens / GPU_FLOPS, 3 * block_mb)

    def probing(
        self, fits: float, own_process: bool = False, gpu: bool = False, together: int = 1
    ) -> Resources:
        """Returns what a job on stored states needs.

        `fits` counts Gram matrices, or work that costs as much, in each of the jobs that go out
        `together`; Slurm is asked for the sum of their times.
        """
        rows, width = self.rows, self.model.width
        seconds = fits * rows * width * min(rows, width) / CPU_FLOPS
        megabytes = (40 * rows * width + 20 * min(rows, 20_000) ** 2) / 1e6
        gpus = int(gpu and self.machine.gpus > 0)
        share = max(1, MAX_MINUTES // ceil(together / self.machine.cores))
        return Resources(
            1, int(PROCESS_MB + megabytes), min(share, _minutes(seconds)), gpus, own_process
        )

    def _on_model(self, seconds: float, extra_mb: float) -> Resources:
        sharing = self.machine.gpus // self.gpus if self.machine.local_gpus else 1
        # On a GPU, weights pass through host memory piece by piece; the CPU path repacks them.
        weights_mb = self.weight_bytes / 1e6 * (0.5 if self.gpus else 2)
        return Resources(
            threads=max(1, self.machine.cores // sharing),
            mem_mb=int(4 * PROCESS_MB + weights_mb + extra_mb),
            minutes=_minutes(15 * 60 + seconds),
            gpus=self.gpus,
            own_process=True,
        )


def grading_resources(machine: Machine, grader: str, rows: int) -> Resources:
    """Returns what a job needs to grade this many answers."""
    threads = machine.cores if grader == "code" else 1
    return Resources(threads, 2000 + 1500 * threads, 10 + rows // 20, own_process=True)


def sample_fitting_resources(workloads: list[Workload], rows: int, fits: float) -> Resources:
    """Returns what a job needs to fit on `rows` of each in turn, and hold a few layers of all."""
    samples = [replace(workload, rows=min(rows, workload.rows)) for workload in workloads]
    largest = max(samples, key=lambda sample: sample.store_bytes(1, 1))
    held = sum(sample.store_bytes(LAYERS_HELD + 1, 1) for sample in samples)
    whole_layer = max(workload.store_bytes(1, 1) for workload in workloads)
    return largest.probing(fits * len(workloads)).plus((held + whole_layer) / 1e6, minutes=10)


def _minutes(seconds: float) -> int:
    return min(MAX_MINUTES, 1 + ceil(seconds / 60))
