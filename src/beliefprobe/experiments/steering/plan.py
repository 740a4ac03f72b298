"""Plans steering, for each model on each data set that it answers itself."""

from math import isfinite
from typing import Any

from beliefprobe.config.layers import choose_layers
from beliefprobe.core.errors import InputError, suggest
from beliefprobe.engine.keys import file_digest
from beliefprobe.experiments.steering.plan_interventions import (
    answered,
    check_dataset,
    fitting_needs,
    fitting_settings,
    plan_effects,
    probed_inputs,
)
from beliefprobe.pipeline.experiment import Experiment, Probed, Source
from beliefprobe.pipeline.plan import ModelRun, Planner

NEEDS = "a data set that the model answers itself, which `steering.datasets` does not leave out"


def plan_steering(planner: Planner, probed: list[Probed]) -> list[Source]:
    own, plan, sources = planner.study.steering, planner.plan, []
    steered = list(answered(planner, probed, own, "steering"))
    _check_names(planner, {reading.dataset for reading, _ in steered})
    by_names = {(reading.model, reading.dataset): (reading, each) for reading, each in probed}
    alphas = sorted(set(own.alphas) - {0})
    for reading, probing in steered:
        keys = ("problems", "controls", "directions", "flip", "tokens")
        settings = fitting_settings(planner, own, *keys)
        settings |= {"alphas": alphas, "vector": _read_vector(planner, reading)}
        inputs = {"target": probed_inputs((reading, probing), own, "steering")}
        fitted_on = [reading]
        if not settings["vector"] and reading.dataset in own.direction_from:
            source = by_names[reading.model, own.direction_from[reading.dataset]]
            inputs["source"] = probed_inputs(source, own, "steering")
            settings["source_position"] = source[0].primary
            fitted_on.append(source[0])
        needs = fitting_needs(max(fitted_on, key=lambda each: each.workload.rows))
        module = "experiments.steering.arms"
        arms = plan.step("arms", reading.names, settings, inputs, needs, module=module)
        path = "/".join([*reading.names, "steering_vectors.safetensors"])
        plan.publish(path, arms, "vectors.safetensors")
        count = 1 + (len(own.directions) + 2 * own.controls) * (len(own.flip) + len(alphas))
        effects = plan_effects(planner, reading, arms, own, count, "steering")
        sources.append(({"model": reading.model, "dataset": reading.dataset}, effects))
    return sources


def _check_names(planner: Planner, steered: set[str]) -> None:
    own, models = planner.study.steering, planner.study.models
    for target, source in own.direction_from.items():
        check_dataset(planner, target, "steering.direction_from", must_generate=True)
        check_dataset(planner, source, f"steering.direction_from.{target}", must_generate=False)
        if target not in steered:
            raise InputError(f"steering.direction_from: add '{target}' to `steering.datasets`.")
        if models.keys() <= own.vectors.keys():
            raise InputError(
                "steering.direction_from: every model is steered by its `vectors`, which take the "
                "place of fitted directions. Remove one of the two keys."
            )
    for model in own.vectors:
        if model not in models:
            raise InputError(f"steering.vectors: unknown model '{model}'. {suggest(model, models)}")
        if not steered:
            raise InputError(f"steering.vectors: there is nothing to steer. It needs {NEEDS}.")


def _read_vector(planner: Planner, reading: ModelRun) -> dict[str, Any] | None:
    """As numbers, so that the key follows the file's content and no job reads the file."""
    if not (given := planner.study.steering.vectors.get(reading.model)):
        return None
    from safetensors import SafetensorError, safe_open

    key, path = f"steering.vectors.{reading.model}", given.path.expanduser()
    model = planner.facts.models[reading.model]
    choose_layers([given.layer], model.layers, f"{key}.layer", reading.model)
    if given.layer not in reading.layers:
        raise InputError(f"{key}.layer: add {given.layer} to `layers`, as its norm sets the unit.")
    try:
        file_digest(path)
        file = safe_open(path, "numpy")
    except (InputError, SafetensorError) as error:
        raise InputError(f"{key}.path: not a readable safetensors file. {error}") from None
    names = file.keys()
    name = given.tensor or (names[0] if len(names) == 1 else "")
    if name not in names:
        raise InputError(f"{key}.tensor: name one of the file's vectors. {suggest(name, names)}")
    if (dtype := file.get_slice(name).get_dtype()) not in ("F16", "F32", "F64"):
        raise InputError(f"{key}: '{name}' is {dtype}. Save it as float32.")
    vector = file.get_tensor(name).squeeze()
    if vector.shape != (model.width,):
        raise InputError(f"{key}: '{name}' has shape {vector.shape}, not ({model.width},).")
    if not (vector.any() and all(map(isfinite, vector))):
        raise InputError(f"{key}: '{name}' must be finite, and not all zero.")
    return {"layer": given.layer, "values": vector.tolist()}


EXPERIMENT = Experiment(
    "steering",
    plan_steering,
    tables=["steering", "steering_swing", "steering_floor"],
    needs=NEEDS,
)
