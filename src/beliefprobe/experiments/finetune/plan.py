"""Plans the regression of scores: the ridge probe, and a LoRA job for each held-out group."""

from dataclasses import replace

from beliefprobe.core.errors import InputError
from beliefprobe.data.folds import fold_count
from beliefprobe.engine.graph import Artifact, Resources
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.plan import ModelRun, Planner

PACKAGE = "experiments.finetune"
WHOLE = "all"
# In Gram matrices, for each layer: an eigendecomposition for each pair of folds.
COST_PER_LAYER = 100
# In forward passes: forward, backward and the texts that are only read.
PASSES_PER_EPOCH = 3
ACTIVATIONS_MB = 4000


def plan_ridge(planner: Planner, reading: ModelRun) -> Artifact:
    settings = {"layers": reading.layers, "seed": planner.study.seed}
    inputs = {"examples": reading.examples, "store": reading.store}
    needs = reading.workload.probing(COST_PER_LAYER * len(reading.layers))
    needs = replace(needs, minutes=needs.minutes + 10)
    module = f"{PACKAGE}.ridge"
    return planner.plan.step("ridge", reading.names, settings, inputs, needs, module=module)


def plan_adapter(planner: Planner, reading: ModelRun) -> Artifact:
    """Trained on every text. With no epochs, it is the ridge probe's head alone."""
    adapter = _plan_lora(planner, reading, [WHOLE])
    if planner.study.finetune.epochs:
        path = "/".join([*reading.names, "adapter", "index.json"])
        planner.plan.publish(path, adapter, "adapter/index.json")
    return adapter


def passes_needs(reading: ModelRun, passes: float, extra_mb: float = 0) -> Resources:
    """For a job in which the model reads the data set that many times."""
    whole = reading.workload
    repeated = replace(whole, given_tokens=int(whole.given_tokens * passes), wanted_shards=1)
    needs = repeated.reading(1, 1)
    return replace(needs, mem_mb=needs.mem_mb + int(extra_mb))


def _plan_lora(planner: Planner, reading: ModelRun, parts: list[str]) -> Artifact:
    own, model = planner.study.finetune, reading.workload.model
    settings = reading.model_spec | own.model_dump(exclude={"layer"})
    settings |= {
        "layers": _head_layers(planner, reading),
        "hub": model.revision and [model.source, model.revision],
        "seed": planner.study.seed,
        "parts": parts,
    }
    inputs = {
        "examples": reading.examples,
        "store": reading.store,
        "ridge": plan_ridge(planner, reading),
    }
    needs = passes_needs(reading, PASSES_PER_EPOCH * own.epochs, ACTIVATIONS_MB)
    module = f"{PACKAGE}.lora"
    return planner.plan.step("lora", reading.names, settings, inputs, needs, parts, module)


def _head_layers(planner: Planner, reading: ModelRun) -> list[int]:
    """Those from which the ridge probe may choose. Below layer 0 there is nothing to adapt."""
    wanted, last = planner.study.finetune.layer, reading.workload.model.layers - 1
    layer = last if wanted == "last" else wanted
    stored = [each for each in reading.layers if each >= 0]
    if not (layers := [each for each in stored if layer in ("probe", each)]):
        raise InputError(
            f"finetune.layer: layer {0 if layer == 'probe' else layer} of the model "
            f"'{reading.model}' is not stored. Its layers are 0 to {last}: name one that is in "
            "`layers`, or add it there."
        )
    return layers


def _plan(planner: Planner, readings: list[ModelRun]) -> list[Source]:
    sources: list[Source] = []
    for reading in readings:
        inputs = {"examples": reading.examples, "ridge": plan_ridge(planner, reading)}
        if planner.study.finetune.epochs:
            folds = fold_count(planner.facts.datasets[reading.dataset].groups)
            inputs["lora"] = _plan_lora(planner, reading, list(map(str, range(folds))))
            inputs["adapter"] = plan_adapter(planner, reading)
        module = f"{PACKAGE}.score_errors"
        errors = planner.plan.step("score_errors", reading.names, None, inputs, module=module)
        planner.plan.publish(
            "/".join([*reading.names, "predictions.csv"]), errors, "predictions.csv"
        )
        sources.append(({"model": reading.model, "dataset": reading.dataset}, errors))
    return sources


EXPERIMENT = Experiment(
    "finetune",
    _plan,
    tables=["finetune", "finetune_summary", "learning_curves", "ridge_layers"],
    scored=True,
    needs="a data set with a `score` column",
)
