"""Plans the detectors of each model on each data set."""

from dataclasses import replace

from beliefprobe.config.layers import spread_evenly
from beliefprobe.core.errors import InputError
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.detector.settings import DetectorSettings
from beliefprobe.experiments.detector.specs import (
    MAIN_DETECTOR,
    POSITIONS,
    AssessDetectorSpec,
    AssessedDetector,
    ExportSpec,
    FitDetectorSpec,
    When,
)
from beliefprobe.experiments.detector.tables import ASSESSMENT_TABLES, SENTENCES
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.planner import ModelRun, Planner

MAX_POSITIONS = max(map(len, POSITIONS.values()))
# In Gram matrices: six searches, with their solves.
COST_PER_LAYER = 100
ROWS_TRACED = 4


def plan_detector(planner: Planner, model_runs: list[ModelRun]) -> list[Source]:
    """Plans each detector's fit and assessment, and then one export for each run."""
    return [
        Source.of(artifact, model_run)
        for model_run in model_runs
        for artifact in _plan_run(planner, model_run)
    ]


def _plan_run(planner: Planner, model_run: ModelRun) -> list[Artifact]:
    detectors = []
    for name, when in _wanted_detectors(planner, model_run).items():
        fitted = _plan_fit(planner, model_run, name, when)
        assessed = _plan_assessment(planner, model_run, name, when, fitted)
        detectors.append(AssessedDetector(name=name, when=when, fitted=fitted, assessed=assessed))
    exported = _plan_export(planner, model_run, detectors)

    publish = planner.plan.publish
    for detector in detectors:
        card = f"{detector.name}/detector.json"
        publish(model_run.path(card), exported, card, precious=True)
        publish(model_run.path(f"{detector.name}_scores.csv"), detector.assessed, "scores.csv")
    publish(model_run.path("to_label.csv"), detectors[0].assessed, "to_label.csv")
    return [*(detector.assessed for detector in detectors), exported]


def _when_probes_read(model_run: ModelRun) -> When:
    return "after" if model_run.primary == "response_end" else "before"


def _wanted_detectors(planner: Planner, model_run: ModelRun) -> dict[str, When]:
    """By name, the main one first. A model that answers for itself gets one of each kind."""
    wanted = planner.settings(DetectorSettings).when
    when: When = _when_probes_read(model_run) if wanted == "auto" else wanted
    has_responses = model_run.generates or _when_probes_read(model_run) == "after"
    if when == "after" and not has_responses:
        raise InputError(f"detector.when: the data set '{model_run.dataset}' has no responses.")
    detectors = {MAIN_DETECTOR: when}
    if model_run.generates:
        other: When = "before" if when == "after" else "after"
        detectors[f"{MAIN_DETECTOR}_{other}"] = other
    return detectors


def _plan_fit(planner: Planner, model_run: ModelRun, name: str, when: When) -> Artifact:
    settings, workload = planner.settings(DetectorSettings), model_run.workload
    layers = spread_evenly(planner.probe_layers(model_run.model), settings.layers)
    spec = FitDetectorSpec(
        when=when,
        layers=layers,
        max_rows=settings.rows,
        seed=planner.study.seed,
        examples=model_run.examples,
        store=model_run.store,
    )
    sample = replace(workload, rows=min(settings.rows, workload.rows))
    # Two copies of the sample's states, and a few layers of all rows.
    held_bytes = sample.store_bytes(2 * len(layers), MAX_POSITIONS) + workload.store_bytes(4, 1)
    resources = sample.probing(COST_PER_LAYER * len(layers)).plus(held_bytes / 1e6)
    return planner.plan.add(spec, [*model_run.names, name], resources)


def _plan_assessment(
    planner: Planner, model_run: ModelRun, name: str, when: When, fitted: Artifact
) -> Artifact:
    settings = planner.settings(DetectorSettings)
    reads_same_text = when == _when_probes_read(model_run)
    spec = AssessDetectorSpec(
        name=name,
        when=when,
        error_rate=settings.error_rate,
        confidence=settings.confidence,
        precision=settings.precision,
        model_identity=model_run.loading.identity,
        examples=model_run.examples,
        store=model_run.store,
        fitted=fitted,
        probes=list(model_run.selections.items()) if reads_same_text else [],
        controls=model_run.controls if reads_same_text else None,
    )
    resources = model_run.workload.probing(COST_PER_LAYER)
    return planner.plan.add(spec, [*model_run.names, name], resources)


def _plan_export(
    planner: Planner, model_run: ModelRun, detectors: list[AssessedDetector]
) -> Artifact:
    study, workload = planner.study, model_run.workload
    members = model_run.settings.combine or [model_run.dataset]
    spec = ExportSpec(
        model=model_run.loading,
        model_facts=workload.model,
        chat_template_kwargs=study.models[model_run.model].chat_template_kwargs,
        datasets=[(name, study.datasets[name]) for name in members],
        detectors=detectors,
        examples=model_run.examples,
    )
    tokens = ROWS_TRACED * workload.given_tokens // workload.rows
    traced = replace(workload, rows=ROWS_TRACED, given_tokens=tokens, wanted_shards=1)
    return planner.plan.add(spec, model_run.names, traced.extracting(layers=1, positions=1))


EXPERIMENT = Experiment(
    "detector",
    plan_detector,
    tables=[*ASSESSMENT_TABLES, SENTENCES],
    settings=DetectorSettings,
    methods=(MAIN_DETECTOR, "detector_before", "detector_after", "pls_centroid"),
)
