"""Plans erasure: refitting on every data set, and answering where the model answers itself."""

from beliefprobe.experiments.steering.plan_interventions import (
    answered,
    fitting_needs,
    fitting_settings,
    plan_effects,
    probed_inputs,
)
from beliefprobe.pipeline.experiment import Experiment, Probed, Source
from beliefprobe.pipeline.plan import Planner

# The arm that changes nothing, and the two learned erasers.
ARMS_BESIDE_CONTROLS = 3


def plan_erasure(planner: Planner, probed: list[Probed]) -> list[Source]:
    own, plan, sources = planner.study.erasure, planner.plan, []
    generating = [reading.names for reading, _ in answered(planner, probed, own, "erasure")]
    for reading, probing in probed:
        names, owner = reading.names, {"model": reading.model, "dataset": reading.dataset}
        inputs = {"target": probed_inputs((reading, probing), own, "erasure")}
        needs = fitting_needs(reading)
        settings = fitting_settings(planner, own, "rows", "planted", "margin")
        settings["position"] = reading.primary
        refit = plan.step(
            "erase", names, settings, inputs, needs, module="experiments.erasure.erase"
        )
        sources.append((owner, refit))
        if names in generating:
            settings = fitting_settings(planner, own, "problems", "controls", "tokens")
            arms = plan.step(
                "arms", names, settings, inputs, needs, module="experiments.erasure.erasure_arms"
            )
            count = ARMS_BESIDE_CONTROLS + own.controls
            effects = plan_effects(planner, reading, arms, own, count, "erasure_generation")
            sources.append((owner, effects))
    return sources


EXPERIMENT = Experiment(
    "erasure",
    plan_erasure,
    tables=["erasure", "erasure_generation", "erasure_generation_floor"],
)
