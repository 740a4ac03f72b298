"""Plans the search for components of a high score, and their removal from the model."""

from dataclasses import replace

from beliefprobe.core.errors import InputError
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.components import specs, tables
from beliefprobe.experiments.components.settings import ComponentsSettings
from beliefprobe.experiments.finetune.plan import forward_pass_resources, plan_adapter, plan_ridge
from beliefprobe.experiments.finetune.settings import FinetuneSettings
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.planner import ModelRun, Planner

# For each pair of texts, in each shuffle and layer of the three searches.
SECONDS_PER_PAIR = 1e-8


def plan_components(planner: Planner, model_runs: list[ModelRun]) -> list[Source]:
    """Plans the search for clusters of high texts, and the removal of each cluster's vector."""
    settings = planner.settings(ComponentsSettings)
    if (highest := max(settings.names, default=0)) > settings.most_clusters:
        raise InputError(
            f"components.names: there can be no cluster {highest}, as `most_clusters` is "
            f"{settings.most_clusters}."
        )
    sources = []
    for model_run in model_runs:
        adapter = plan_adapter(planner, model_run)
        components = _plan_search(planner, model_run, adapter)
        removal = _plan_removal(planner, model_run, adapter, components)
        spec = specs.RemovalEffectsSpec(
            names=settings.names, components=components, removal=removal
        )
        effects = planner.plan.add(spec, model_run.names)
        sources += [Source.of(components, model_run), Source.of(effects, model_run)]
    return sources


def _plan_search(planner: Planner, model_run: ModelRun, adapter: Artifact) -> Artifact:
    settings, seed = planner.settings(ComponentsSettings), planner.study.seed
    rows = min(settings.rows, model_run.workload.rows)
    if settings.high and settings.high >= rows:
        raise InputError(
            f"components.high: only {rows} texts of '{model_run.dataset}' are studied, so "
            f"{settings.high} cannot be the high ones."
        )
    sample = specs.SampleFields(
        rows=settings.rows,
        seed=seed,
        examples=model_run.examples,
        store=model_run.store,
        adapter=adapter,
    )
    search = specs.SearchFields(
        high=settings.high,
        most_clusters=settings.most_clusters,
        shuffles=settings.shuffles,
        seed=seed,
    )
    is_tuned = planner.settings(FinetuneSettings).epochs > 0
    spec = specs.ComponentsSpec(
        search=search,
        tested=settings.tested,
        controls=settings.controls,
        sample=sample,
        tuned=_plan_tuned_states(planner, model_run, sample) if is_tuned else None,
        ridge=plan_ridge(planner, model_run),
    )
    seconds = SECONDS_PER_PAIR * rows**2 * len(model_run.layers) * settings.shuffles
    resources = model_run.workload.probing(0, own_process=True)
    resources = replace(resources, minutes=15 + int(seconds / 60))
    return planner.plan.add(spec, model_run.names, resources)


def _plan_tuned_states(
    planner: Planner, model_run: ModelRun, sample: specs.SampleFields
) -> Artifact:
    workload = model_run.workload
    sampled = replace(workload, rows=min(sample.rows, workload.rows))
    states_mb = sampled.store_bytes(len(model_run.layers), positions=1) / 1e6
    resources = forward_pass_resources(workload, sampled.rows / workload.rows).plus(2 * states_mb)
    spec = specs.TunedStatesSpec(model=model_run.loading, sample=sample)
    return planner.plan.add(spec, model_run.names, resources)


def _plan_removal(
    planner: Planner, model_run: ModelRun, adapter: Artifact, components: Artifact
) -> Artifact:
    settings, workload = planner.settings(ComponentsSettings), model_run.workload
    texts = min(settings.rows, workload.rows, (settings.most_clusters + 1) * settings.tested)
    arms = 1 + settings.most_clusters + settings.controls
    resources = forward_pass_resources(workload, arms * texts / workload.rows)
    spec = specs.RemovalSpec(
        model=model_run.loading, examples=model_run.examples, adapter=adapter, components=components
    )
    return planner.plan.add(spec, model_run.names, resources)


EXPERIMENT = Experiment(
    "components",
    plan_components,
    tables=[*tables.OF_THE_SEARCH, *tables.OF_THE_CLUSTERS, tables.REMOVAL],
    settings=ComponentsSettings,
    scored=True,
    needs="a data set with a `score` column",
)
