"""Plans the geometry of each model on each data set: a job on the model, and one on arrays."""

from dataclasses import replace

from beliefprobe.core.errors import InputError
from beliefprobe.engine.graph import Resources
from beliefprobe.experiments.geometry.settings import GeometrySettings
from beliefprobe.experiments.geometry.specs import GeometrySpec, SampleFields, TraceSpec
from beliefprobe.experiments.geometry.tables import TABLES
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.planner import ModelRun, Planner
from beliefprobe.pipeline.workload import Workload

# In Gram matrices: for each layer, and for all that is done at the chosen ones.
COST_PER_LAYER, COST_ONCE = 10, 400
# Kernels between rows, of which there are at most a thousand, and their copies.
MB_PER_LAYER = 12
EXTRA_MINUTES = 10


def plan_geometry(planner: Planner, model_runs: list[ModelRun]) -> list[Source]:
    """Plans the traces of each run, and then its measures."""
    settings, sources = planner.settings(GeometrySettings), []
    for model_run in model_runs:
        sample, workload = _sample(planner, model_run), model_run.workload
        trace = TraceSpec(
            model=model_run.loading,
            sample=sample,
            max_texts=settings.traced,
            window=settings.window,
            context=workload.model.context,
        )
        traces = planner.plan.add(trace, model_run.names, _tracing_resources(settings, workload))
        geometry = GeometrySpec(sample=sample, depth=workload.model.layers, traces=traces)
        resources = _measuring_resources(settings, workload, len(model_run.layers))
        sources.append(Source.of(planner.plan.add(geometry, model_run.names, resources), model_run))
    return sources


def _sample(planner: Planner, model_run: ModelRun) -> SampleFields:
    settings = planner.settings(GeometrySettings)
    if settings.layer is not None and settings.layer not in model_run.layers:
        raise InputError(
            f"geometry.layer: layer {settings.layer} of the model '{model_run.model}' is not "
            f"stored. Choose from {', '.join(map(str, model_run.layers))}, or add it to `layers`."
        )
    selection = model_run.selections[planner.widest_probe(model_run.model)]
    return SampleFields(
        primary=model_run.primary,
        max_rows=settings.rows,
        seed=planner.study.seed,
        examples=model_run.examples,
        store=model_run.store,
        layer=settings.layer,
        selection=selection if settings.layer is None else None,
    )


def _traced_texts(settings: GeometrySettings, workload: Workload) -> int:
    return min(settings.traced, settings.rows, workload.rows)


def _states_per_text(settings: GeometrySettings) -> int:
    """The windows of the prompt, its response and a copied one, and a few tokens more."""
    return 3 * settings.window + 16


def _tracing_resources(settings: GeometrySettings, workload: Workload) -> Resources:
    texts = _traced_texts(settings, workload)
    # Each prompt is read twice.
    tokens = 2 * workload.given_tokens * texts // workload.rows
    traced = replace(workload, rows=texts, given_tokens=tokens, wanted_shards=1)
    resources = traced.extracting(layers=1, positions=_states_per_text(settings))
    return resources.plus(workload.store_bytes(1, 2) / 1e6, EXTRA_MINUTES)


def _measuring_resources(settings: GeometrySettings, workload: Workload, layers: int) -> Resources:
    sample = replace(workload, rows=min(settings.rows, workload.rows))
    resources = sample.probing(COST_PER_LAYER * layers + COST_ONCE, own_process=True)
    traced_states = _traced_texts(settings, workload) * _states_per_text(settings)
    held_bytes = workload.store_bytes(1, 2) + 8 * traced_states * workload.model.width
    return resources.plus(MB_PER_LAYER * layers + held_bytes / 1e6, EXTRA_MINUTES)


EXPERIMENT = Experiment("geometry", plan_geometry, TABLES, GeometrySettings)
