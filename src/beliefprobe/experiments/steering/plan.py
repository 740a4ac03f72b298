"""Plans steering, for each model on each data set that it answers itself."""

from beliefprobe.core.errors import InputError, suggest
from beliefprobe.experiments.steering.given_vector import read_given_vector
from beliefprobe.experiments.steering.plan_interventions import (
    fitting_resources,
    plan_effects,
    probe_grids,
    probed_inputs,
    runs_to_answer,
)
from beliefprobe.experiments.steering.settings import SteeringSettings
from beliefprobe.experiments.steering.specs import ArmsSpec, DirectionSource
from beliefprobe.experiments.steering.tables import STEERING
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.planner import ModelRun, Planner

NAME = "steering"
NEEDS = "a data set that the model answers itself, which `steering.datasets` does not leave out"
KINDS_OF_CONTROL = 2


def plan_steering(planner: Planner, model_runs: list[ModelRun]) -> list[Source]:
    """Plans each run's arms, and the answers under them."""
    settings = planner.settings(SteeringSettings)
    steered = runs_to_answer(planner, model_runs, settings, NAME)
    _check_names(planner, settings, {model_run.dataset for model_run in steered})
    by_names = {(model_run.model, model_run.dataset): model_run for model_run in model_runs}
    sources = []
    for model_run in steered:
        source_run = None
        if model_run.dataset in settings.direction_from and model_run.model not in settings.vectors:
            source_run = by_names[model_run.model, settings.direction_from[model_run.dataset]]
        spec = _arms_spec(planner, settings, model_run, source_run)
        workloads = [run.workload for run in (model_run, source_run) if run]
        largest = max(workloads, key=lambda workload: workload.rows)
        arms = planner.plan.add(spec, model_run.names, fitting_resources(largest))
        vectors_path = model_run.path("steering_vectors.safetensors")
        planner.plan.publish(vectors_path, arms, "vectors.safetensors")
        effects = plan_effects(planner, model_run, settings, arms, _arm_count(spec), STEERING)
        sources.append(Source.of(effects, model_run))
    return sources


def _arms_spec(
    planner: Planner, settings: SteeringSettings, model_run: ModelRun, source_run: ModelRun | None
) -> ArmsSpec:
    given = settings.vectors.get(model_run.model)
    target, source = probed_inputs(model_run, settings, NAME), None
    if source_run:
        probed = probed_inputs(source_run, settings, NAME)
        source = DirectionSource(probed=probed, position=source_run.primary)
    return ArmsSpec(
        seed=planner.study.seed,
        subset=settings.subset,
        problems=settings.problems,
        controls=settings.controls,
        tokens=settings.tokens,
        grids=probe_grids(planner, "logistic", "pls"),
        target=target,
        directions=settings.directions,
        flip=settings.flip,
        alphas=sorted(set(settings.alphas) - {0}),
        vector=read_given_vector(given, model_run) if given else None,
        source=source,
    )


def _arm_count(spec: ArmsSpec) -> int:
    """Returns the most arms that one problem is answered under, the baseline among them."""
    directions = len(spec.directions) + KINDS_OF_CONTROL * spec.controls
    return 1 + directions * (len(spec.flip) + len(spec.alphas))


def _check_names(planner: Planner, settings: SteeringSettings, steered: set[str]) -> None:
    models = planner.study.models
    for target, source in settings.direction_from.items():
        planner.check_dataset(target, "steering.direction_from", must_generate=True)
        planner.check_dataset(source, f"steering.direction_from.{target}", must_generate=False)
        if target not in steered:
            raise InputError(f"steering.direction_from: add '{target}' to `steering.datasets`.")
        if models.keys() <= settings.vectors.keys():
            raise InputError(
                "steering.direction_from: every model is steered by its `vectors`, which take the "
                "place of fitted directions. Remove one of the two keys."
            )
    for model in settings.vectors:
        if model not in models:
            raise InputError(f"steering.vectors: unknown model '{model}'. {suggest(model, models)}")
        if not steered:
            raise InputError(f"steering.vectors: there is nothing to steer. It needs {NEEDS}.")


EXPERIMENT = Experiment(
    NAME, plan_steering, tables=list(STEERING), settings=SteeringSettings, needs=NEEDS
)
