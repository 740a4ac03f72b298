"""Plans transfer between data sets and between models, and the generation gap."""

from collections.abc import Iterator
from itertools import combinations

from beliefprobe.core.errors import InputError
from beliefprobe.engine.graph import Resources
from beliefprobe.experiments.transfer import specs, tables
from beliefprobe.experiments.transfer.settings import TransferSettings
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.planner import ModelRun, Planner
from beliefprobe.pipeline.workload import sample_fitting_resources

# In Gram matrices, for each data set or model that takes part.
FITS_PER_RUN = 400
NEEDS = (
    "two models, or two data sets with no member in common that the model both answers or both "
    "only reads, or a pair under `transfer.given`"
)


def plan_transfer(planner: Planner, model_runs: list[ModelRun]) -> list[Source]:
    """Plans every pairing that applies, and refuses a named data set that is in none."""
    settings = planner.settings(TransferSettings)
    _check_settings(planner, settings)
    taking_part = [run for run in model_runs if _takes_part(settings, run)]
    sources, used = [], set()
    for model in planner.study.models:
        by_dataset = {run.dataset: run for run in model_runs if run.model == model}
        candidates = [run for run in taking_part if run.model == model]
        for answers, runs in _matrices(candidates):
            sources.append(_plan_between_datasets(planner, answers, runs))
            used |= {run.dataset for run in runs}
        for dataset, run in by_dataset.items():
            if given := settings.given.get(dataset) or _given_with_same_preset(run, candidates):
                sources.append(_plan_generation_gap(planner, run, by_dataset[given]))
                used |= {dataset, given}
    for dataset in planner.study.datasets:
        runs = [run for run in taking_part if run.dataset == dataset]
        if len(runs) > 1:
            sources.append(_plan_between_models(planner, runs))
            used.add(dataset)
    for name in settings.datasets or ():
        if name not in used:
            raise InputError(f"transfer.datasets: '{name}' has no partner. Transfer needs {NEEDS}.")
    return sources


def _check_settings(planner: Planner, settings: TransferSettings) -> None:
    for name in settings.datasets or ():
        planner.check_dataset(name, "transfer.datasets", must_generate=False)
    for answered, given in settings.given.items():
        planner.check_dataset(answered, "transfer.given", must_generate=True)
        planner.check_dataset(given, f"transfer.given.{answered}", must_generate=False)
        if not planner.study.datasets[given].has_response:
            raise InputError(f"transfer.given.{answered}: '{given}' has no given answers to judge.")


def _takes_part(settings: TransferSettings, run: ModelRun) -> bool:
    if settings.datasets is None:
        return not run.settings.combine
    return run.dataset in settings.datasets


def _independent_pairs(runs: list[ModelRun]) -> list[tuple[str, str]]:
    """A combined set has trained on its members' rows, so it shows nothing about them."""
    members = {run.dataset: set(run.settings.combine or [run.dataset]) for run in runs}
    pairs = combinations(members, 2)
    return [(one, other) for one, other in pairs if members[one].isdisjoint(members[other])]


def _matrices(runs: list[ModelRun]) -> Iterator[tuple[str, list[ModelRun]]]:
    """Foreseeing one's own success and judging a given text are two tasks, and are kept apart."""
    for answers, generates in (("own", True), ("given", False)):
        alike = [run for run in runs if run.generates == generates]
        if paired := {name for pair in _independent_pairs(alike) for name in pair}:
            yield answers, [run for run in alike if run.dataset in paired]


def _given_with_same_preset(answered: ModelRun, candidates: list[ModelRun]) -> str | None:
    preset, takes_part = answered.settings.preset, answered in candidates
    if not (takes_part and answered.generates and preset):
        return None
    alike = (run for run in candidates if run.settings.preset == preset)
    return next((run.dataset for run in alike if run.settings.has_response), None)


def _plan_between_datasets(planner: Planner, answers: str, runs: list[ModelRun]) -> Source:
    model = runs[0].model
    probe = planner.widest_probe(model)
    spec = specs.TransferSpec(
        answers=answers,
        pairs=_independent_pairs(runs),
        max_rows=planner.settings(TransferSettings).rows,
        seed=planner.study.seed,
        datasets=[
            specs.ProbedDataset(name=run.dataset, position=run.primary, probed=run.probed_by(probe))
            for run in runs
        ],
    )
    return Source(planner.plan.add(spec, [model, answers], _resources(planner, runs)), model=model)


def _plan_generation_gap(planner: Planner, answered: ModelRun, given: ModelRun) -> Source:
    probe = planner.widest_probe(answered.model)
    spec = specs.GenerationGapSpec(
        given_name=given.dataset,
        max_rows=planner.settings(TransferSettings).rows,
        seed=planner.study.seed,
        own=answered.probed_by(probe),
        given=given.probed_by(probe),
    )
    resources = _resources(planner, [answered, given])
    return Source.of(planner.plan.add(spec, answered.names, resources), answered)


def _plan_between_models(planner: Planner, runs: list[ModelRun]) -> Source:
    first = runs[0]
    # One probe for all, so that the scaling plot compares models alone.
    probe = planner.widest_probe(first.model)
    spec = specs.ModelTransferSpec(
        primary=first.primary,
        probe=probe,
        max_rows=planner.settings(TransferSettings).rows,
        seed=planner.study.seed,
        models=[
            specs.ProbedModel(
                name=run.model,
                parameters=run.workload.model.parameters,
                layers=run.workload.model.layers,
                probed=run.probed_by(probe),
            )
            for run in runs
        ],
    )
    artifact = planner.plan.add(spec, [first.dataset], _resources(planner, runs))
    return Source(artifact, dataset=first.dataset)


def _resources(planner: Planner, runs: list[ModelRun]) -> Resources:
    rows = planner.settings(TransferSettings).rows
    return sample_fitting_resources([run.workload for run in runs], rows, FITS_PER_RUN)


EXPERIMENT = Experiment(
    "transfer",
    plan_transfer,
    tables=[
        tables.TRANSFER,
        tables.TRANSFER_DIFFERENCES,
        tables.GENERATION_GAP,
        tables.MODEL_TRANSFER,
        tables.MODEL_TRANSFER_DIFFERENCES,
        tables.SCALING,
    ],
    settings=TransferSettings,
    needs=NEEDS,
)
