"""What the baselines and transfer plan alike: the states that they read, and whose layers."""

from dataclasses import replace

from beliefprobe.engine.graph import Artifact, Resources
from beliefprobe.pipeline.experiment import Probed
from beliefprobe.pipeline.plan import ModelRun, Planner

# One for each fold.
LAYERS_HELD = 5


def guide(planner: Planner, model: str) -> str:
    """The probe whose choices of layer are used: the first of those that try the most layers."""
    return max(planner.study.probes, key=lambda name: len(planner.probe_layers(model, name)))


def readout_inputs(planner: Planner, probed: Probed, probe: str = "") -> dict[str, Artifact]:
    reading, probing = probed
    selection = probing.selections[probe or guide(planner, reading.model)]
    return {"examples": reading.examples, "store": reading.store, "selection": selection}


def readout_needs(readings: list[ModelRun], rows: int, fits: float) -> Resources:
    """Of a job that fits on a sample of each in turn, and holds a few layers of them all."""
    samples = [replace(each.workload, rows=min(rows, each.workload.rows)) for each in readings]
    largest = max(samples, key=lambda each: each.store_bytes(1, 1))
    needs = largest.probing(fits * len(readings))
    held = sum(each.store_bytes(LAYERS_HELD + 1, 1) for each in samples)
    whole_layer = max(each.workload.store_bytes(1, 1) for each in readings)
    megabytes = int((held + whole_layer) / 1e6)
    return replace(needs, mem_mb=needs.mem_mb + megabytes, minutes=needs.minutes + 10)
