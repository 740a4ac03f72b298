"""Plans erasure: refitting on every data set, and answering where the model answers itself."""

from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.erasure.settings import ErasureSettings
from beliefprobe.experiments.erasure.specs import EraseSpec, ErasureArmsSpec
from beliefprobe.experiments.erasure.tables import ERASURE, GENERATION
from beliefprobe.experiments.steering.plan_interventions import (
    fitting_resources,
    plan_effects,
    probe_grids,
    probed_inputs,
    runs_to_answer,
)
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.planner import ModelRun, Planner

NAME = "erasure"
# The arm that changes nothing, and the two learned erasers.
ARMS_BESIDE_CONTROLS = 3


def plan_erasure(planner: Planner, model_runs: list[ModelRun]) -> list[Source]:
    """Plans each run's refitted probes, and the answers under its erasers."""
    settings = planner.settings(ErasureSettings)
    answered = runs_to_answer(planner, model_runs, settings, NAME)
    refitting = [Source.of(_plan_refitting(planner, settings, run), run) for run in model_runs]
    answering = [Source.of(_plan_answering(planner, settings, run), run) for run in answered]
    return refitting + answering


def _plan_refitting(planner: Planner, settings: ErasureSettings, model_run: ModelRun) -> Artifact:
    spec = EraseSpec(
        seed=planner.study.seed,
        subset=settings.subset,
        position=model_run.primary,
        rows=settings.rows,
        planted=settings.planted,
        margin=settings.margin,
        probed=probed_inputs(model_run, settings, NAME),
    )
    return planner.plan.add(spec, model_run.names, fitting_resources(model_run.workload))


def _plan_answering(planner: Planner, settings: ErasureSettings, model_run: ModelRun) -> Artifact:
    spec = ErasureArmsSpec(
        seed=planner.study.seed,
        subset=settings.subset,
        problems=settings.problems,
        controls=settings.controls,
        tokens=settings.tokens,
        grids=probe_grids(planner, "logistic"),
        target=probed_inputs(model_run, settings, NAME),
    )
    arms = planner.plan.add(spec, model_run.names, fitting_resources(model_run.workload))
    arm_count = ARMS_BESIDE_CONTROLS + settings.controls
    return plan_effects(planner, model_run, settings, arms, arm_count, GENERATION)


EXPERIMENT = Experiment(
    NAME,
    plan_erasure,
    tables=[ERASURE, GENERATION.changes, GENERATION.floor],
    settings=ErasureSettings,
)
