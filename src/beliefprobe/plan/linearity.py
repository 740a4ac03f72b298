"""Plans the comparison of each non-linear probe with the logistic one, on equal terms."""

from beliefprobe.config.probe import PROBES
from beliefprobe.plan.graph import Product
from beliefprobe.plan.probing import Probing
from beliefprobe.plan.reading import Planner, Reading

LINEAR = "logistic"


def plan_linearity(planner: Planner, reading: Reading, probing: Probing) -> list[Product]:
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
    module = "stages.linearity"
    return [planner.plan.step("compare", reading.names, settings, inputs, module=module)]
