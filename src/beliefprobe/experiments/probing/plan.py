"""Plans the comparison of each non-linear probe with the logistic one, on equal terms."""

from beliefprobe.config.probe import PROBES
from beliefprobe.engine.graph import Artifact
from beliefprobe.pipeline.plan import ModelRun, Planner
from beliefprobe.pipeline.plan_probes import Probing

LINEAR = "logistic"


def plan_linearity(planner: Planner, reading: ModelRun, probing: Probing) -> list[Artifact]:
    """Plans nothing unless the logistic probe and a non-linear one have a layer in common."""
    if LINEAR not in probing.fits:
        return []
    tried = set(planner.probe_layers(reading.model, LINEAR))
    layers = {
        name: shared
        for name in probing.fits
        if name in PROBES and not PROBES[name].linear
        if (shared := sorted(tried.intersection(planner.probe_layers(reading.model, name))))
    }
    if not layers:
        return []
    settings = {"layers": layers, "primary": reading.primary}
    inputs = {
        "examples": reading.examples,
        "linear": probing.fits[LINEAR],
        "nonlinear": {name: probing.fits[name] for name in layers},
    }
    module = "experiments.probing.linearity"
    return [planner.plan.step("compare", reading.names, settings, inputs, module=module)]
