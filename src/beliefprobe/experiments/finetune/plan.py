"""Plans the regression of scores: the ridge probe, and a LoRA job for each held-out group."""

from dataclasses import replace

from beliefprobe.core.errors import InputError
from beliefprobe.data.folds import fold_count
from beliefprobe.engine.graph import Resources
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.finetune import tables
from beliefprobe.experiments.finetune.settings import FinetuneSettings
from beliefprobe.experiments.finetune.specs import ALL_TEXTS, LoraSpec, RidgeSpec, ScoreErrorsSpec
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.planner import ModelRun, Planner
from beliefprobe.pipeline.workload import Workload

# The cost of an eigendecomposition for each pair of folds.
GRAM_MATRICES_PER_LAYER = 100
# In forward passes: forward, backward and the texts that are only read.
PASSES_PER_EPOCH = 3
ACTIVATIONS_MB = 4000


def plan_finetune(planner: Planner, model_runs: list[ModelRun]) -> list[Source]:
    """Plans each method's predictions for held-out texts, and their errors."""
    sources = []
    for model_run in model_runs:
        ridge, lora = plan_ridge(planner, model_run), []
        if planner.settings(FinetuneSettings).epochs:
            folds = fold_count(planner.facts.datasets[model_run.dataset].groups)
            held_out = _plan_lora(planner, model_run, [str(fold) for fold in range(folds)])
            lora = [held_out, plan_adapter(planner, model_run)]
        spec = ScoreErrorsSpec(examples=model_run.examples, ridge=ridge, lora=lora)
        errors = planner.plan.add(spec, model_run.names)
        planner.plan.publish(model_run.path("predictions.csv"), errors, "predictions.csv")
        sources.append(Source.of(errors, model_run))
    return sources


def plan_ridge(planner: Planner, model_run: ModelRun) -> Artifact:
    """Plans the ridge probe at every stored layer, and its baselines."""
    spec = RidgeSpec(
        layers=model_run.layers,
        seed=planner.study.seed,
        examples=model_run.examples,
        store=model_run.store,
    )
    resources = model_run.workload.probing(GRAM_MATRICES_PER_LAYER * len(model_run.layers))
    return planner.plan.add(spec, model_run.names, resources.plus(minutes=10))


def plan_adapter(planner: Planner, model_run: ModelRun) -> Artifact:
    """Plans the adapter that is trained on every text. With no epochs, it is a ridge head alone."""
    adapter = _plan_lora(planner, model_run, [ALL_TEXTS])
    if planner.settings(FinetuneSettings).epochs:
        planner.plan.publish(model_run.path("adapter/index.json"), adapter, "adapter/index.json")
    return adapter


def forward_pass_resources(workload: Workload, passes: float) -> Resources:
    """Returns what one job needs for the model to read the data set `passes` times."""
    repeated = replace(workload, given_tokens=int(workload.given_tokens * passes), wanted_shards=1)
    return repeated.extracting(layers=1, positions=1)


def _plan_lora(planner: Planner, model_run: ModelRun, splits: list[str]) -> Artifact:
    settings, model = planner.settings(FinetuneSettings), model_run.workload.model
    spec = LoraSpec(
        model=model_run.loading,
        splits=splits,
        layers=_head_layers(settings, model_run),
        epochs=settings.epochs,
        rank=settings.rank,
        learning_rate=settings.learning_rate,
        batch_size=settings.batch_size,
        validation=settings.validation,
        seed=planner.study.seed,
        hub=(model.source, model.revision) if model.revision else None,
        examples=model_run.examples,
        store=model_run.store,
        ridge=plan_ridge(planner, model_run),
    )
    resources = forward_pass_resources(model_run.workload, PASSES_PER_EPOCH * settings.epochs)
    return planner.plan.add(spec, model_run.names, resources.plus(ACTIVATIONS_MB), splits)


def _head_layers(settings: FinetuneSettings, model_run: ModelRun) -> list[int]:
    """Returns the layers that the head may read. Below layer 0 there is nothing to adapt."""
    last = model_run.workload.model.layers - 1
    wanted = last if settings.layer == "last" else settings.layer
    layers = [layer for layer in model_run.layers if layer >= 0 and wanted in ("probe", layer)]
    if not layers:
        raise InputError(
            f"finetune.layer: layer {0 if wanted == 'probe' else wanted} of the model "
            f"'{model_run.model}' is not stored. Its layers are 0 to {last}: name one that is in "
            "`layers`, or add it there."
        )
    return layers


EXPERIMENT = Experiment(
    "finetune",
    plan_finetune,
    tables=tables.ALL,
    settings=FinetuneSettings,
    scored=True,
    needs="a data set with a `score` column",
)
