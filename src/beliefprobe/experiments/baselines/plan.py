"""Plans the baselines of each model on each data set."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from beliefprobe.core.errors import InputError, suggest
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.baselines import plan_outputs
from beliefprobe.experiments.baselines.sae_checkpoint import describe_sae
from beliefprobe.experiments.baselines.settings import BaselinesSettings
from beliefprobe.experiments.baselines.specs import BaselinesSpec, SaeSpec
from beliefprobe.experiments.baselines.tables import BASELINES, FEW_LABELS, PARAPHRASES, SAE
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.planner import ModelRun, Planner
from beliefprobe.pipeline.tables import SUMMARY
from beliefprobe.pipeline.workload import sample_fitting_resources

# The cost of the baselines' job, or of the SAE's, in Gram matrices.
FITS = 200
# Weights as they were saved and in float32, beside the features.
SAE_COPIES = 4
ByRun = Mapping[tuple[str, str], Artifact]
"""Artifacts by model and data set."""


def plan_baselines(planner: Planner, model_runs: list[ModelRun]) -> list[Source]:
    """Plans the jobs on the model first, since a combined data set takes over its members'."""
    settings = planner.settings(BaselinesSettings)
    _check_settings(planner, settings, model_runs)
    nli = plan_outputs.fetch_entailment_model(planner, settings.nli) if settings.nli else None
    outputs, entropies = {}, {}
    for model_run in model_runs:
        if plan_outputs.has_outputs(settings, model_run):
            key = model_run.model, model_run.dataset
            outputs[key] = plan_outputs.plan_collection(planner, model_run)
            if plan_outputs.sampled_rows(settings, model_run):
                entropies[key] = plan_outputs.plan_entropy(planner, model_run, outputs[key], nli)
    sources = []
    for model_run in model_runs:
        compared = _plan_comparison(planner, model_run, outputs, entropies)
        sources.append(Source.of(compared, model_run))
        if model_run.model in settings.sae:
            sources.append(Source.of(_plan_sae(planner, model_run), model_run))
    return sources


def _check_settings(
    planner: Planner, settings: BaselinesSettings, model_runs: list[ModelRun]
) -> None:
    models = planner.study.models
    for name in settings.datasets or ():
        planner.check_dataset(name, "baselines.datasets", must_generate=False)
        dataset = planner.study.datasets[name]
        if not (dataset.generates or dataset.has_response):
            raise InputError(f"baselines.datasets: '{name}' has no responses of its own to read.")
    for model in settings.sae:
        if model not in models:
            raise InputError(f"baselines.sae: unknown model '{model}'. {suggest(model, models)}")
        if not model_runs:
            raise InputError(f"baselines.sae: the check needs {EXPERIMENT.needs}.")
    if settings.nli and not any(plan_outputs.sampled_rows(settings, run) for run in model_runs):
        raise InputError(
            "baselines.nli: it serves semantic entropy, which no data set gets. That needs one "
            "that the model answers itself, in `baselines.datasets`, and `sampled` above 0."
        )


def _plan_comparison(
    planner: Planner, model_run: ModelRun, outputs: ByRun, entropies: ByRun
) -> Artifact:
    settings = planner.settings(BaselinesSettings)
    is_paraphrased = plan_outputs.paraphrased_rows(settings, model_run) > 0
    spec = BaselinesSpec(
        primary=model_run.primary,
        max_rows=settings.rows,
        seed=planner.study.seed,
        label_counts=settings.labels,
        draws=settings.draws,
        paraphrase_templates=settings.paraphrases if is_paraphrased else [],
        probed=model_run.probed_by(planner.widest_probe(model_run.model)),
        outputs=_by_id_prefix(model_run, outputs),
        entropies=_by_id_prefix(model_run, entropies),
    )
    resources = sample_fitting_resources([model_run.workload], settings.rows, FITS)
    return planner.plan.add(spec, model_run.names, resources)


def _by_id_prefix(model_run: ModelRun, artifacts: ByRun) -> dict[str, Artifact]:
    """Returns the run's artifact, or its members', by the prefix of their rows' ids."""
    if members := model_run.settings.combine:
        keys = {f"{member}/": (model_run.model, member) for member in members}
    else:
        keys = {"": (model_run.model, model_run.dataset)}
    return {prefix: artifacts[key] for prefix, key in keys.items() if key in artifacts}


def _plan_sae(planner: Planner, model_run: ModelRun) -> Artifact:
    settings, model = planner.settings(BaselinesSettings), model_run.model
    facts = model_run.workload.model
    spec = SaeSpec(
        checkpoint=describe_sae(settings.sae[model], model, facts, model_run.layers),
        primary=model_run.primary,
        max_rows=settings.rows,
        seed=planner.study.seed,
        examples=model_run.examples,
        store=model_run.store,
    )
    weights_mb = SAE_COPIES * Path(spec.checkpoint.weights_file).stat().st_size / 1e6
    resources = sample_fitting_resources([model_run.workload], settings.rows, FITS).plus(weights_mb)
    return planner.plan.add(spec, model_run.names, replace(resources, own_process=True))


EXPERIMENT = Experiment(
    "baselines",
    plan_baselines,
    tables=[SUMMARY, BASELINES, FEW_LABELS, PARAPHRASES, SAE],
    settings=BaselinesSettings,
    methods=("p_true", "token_entropy", "log_likelihood", "semantic_entropy"),
)
