"""Plans the comparison of probes with their controls and with each other."""

from beliefprobe.config.probe import PROBES
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.probing.specs import CompareSpec, LinearitySpec
from beliefprobe.experiments.probing.tables import COMPARISONS, LINEARITY
from beliefprobe.pipeline import tables
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.planner import ModelRun, Planner

LINEAR = "logistic"


def plan_probing(planner: Planner, model_runs: list[ModelRun]) -> list[Source]:
    """Plans the comparisons, and gathers the tables of the probes and their controls."""
    sources = []
    for model_run in model_runs:
        assert model_run.controls is not None
        compare = CompareSpec(
            primary=model_run.primary,
            examples=model_run.examples,
            controls=model_run.controls,
            probes=list(model_run.selections.items()),
        )
        compared = planner.plan.add(compare, model_run.names)
        planner.plan.publish(model_run.path("scores.csv"), compared, "scores.csv")
        shared = [*model_run.selections.values(), model_run.examples, model_run.controls]
        artifacts = [*shared, compared, *_plan_linearity(planner, model_run)]
        sources += [Source.of(artifact, model_run) for artifact in artifacts]
    return sources


def _plan_linearity(planner: Planner, model_run: ModelRun) -> list[Artifact]:
    """Plans nothing unless the logistic probe and a non-linear one have a layer in common."""
    if LINEAR not in model_run.fits:
        return []
    tried = set(planner.probe_layers(model_run.model, LINEAR))
    shared_layers = {}
    for name in model_run.fits:
        shared = tried.intersection(planner.probe_layers(model_run.model, name))
        if shared and name in PROBES and not PROBES[name].linear:
            shared_layers[name] = sorted(shared)
    if not shared_layers:
        return []
    spec = LinearitySpec(
        primary=model_run.primary,
        shared_layers=shared_layers,
        examples=model_run.examples,
        linear=model_run.fits[LINEAR],
        nonlinear=[(name, model_run.fits[name]) for name in shared_layers],
    )
    return [planner.plan.add(spec, model_run.names)]


EXPERIMENT = Experiment(
    "probing",
    plan_probing,
    tables=[
        tables.DATASETS,
        tables.CURATION,
        tables.LENGTHS,
        tables.SKIPPED,
        tables.PROBES,
        tables.SUMMARY,
        tables.BY_SOURCE,
        tables.POSITIONS,
        tables.CHOICES,
        tables.SETTINGS,
        COMPARISONS,
        LINEARITY,
    ],
    always=True,
)
