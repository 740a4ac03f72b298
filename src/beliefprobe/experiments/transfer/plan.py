"""Plans transfer between data sets and between models, and the generation gap."""

from collections.abc import Iterable, Iterator
from itertools import combinations

from beliefprobe.core.errors import InputError
from beliefprobe.engine.graph import Artifact, Resources
from beliefprobe.experiments.steering.plan_interventions import check_dataset
from beliefprobe.pipeline.experiment import Experiment, Probed, Source
from beliefprobe.pipeline.plan import ModelRun, Planner
from beliefprobe.pipeline.plan_probed_data import guide, readout_inputs, readout_needs

PACKAGE = "experiments.transfer"
# In Gram matrices, for each data set or model that takes part.
FITS = 400
NEEDS = (
    "two models, or two data sets with no member in common that the model both answers or both "
    "only reads, or a pair under `transfer.given`"
)


def _plan(planner: Planner, probed: list[Probed]) -> list[Source]:
    _check_names(planner)
    wanted = planner.study.transfer.datasets
    by_model: dict[str, dict[str, Probed]] = {}
    by_dataset: dict[str, dict[str, Probed]] = {}
    for reading, probing in probed:
        by_model.setdefault(reading.model, {})[reading.dataset] = reading, probing
        if not reading.settings.combine if wanted is None else reading.dataset in wanted:
            by_dataset.setdefault(reading.dataset, {})[reading.model] = reading, probing
    sources: list[Source] = []
    used: set[str] = set()
    for model, sets in by_model.items():
        taking_part = {name: each for name, each in sets.items() if name in by_dataset}
        for answers, alike in _matrices(taking_part):
            sources.append(({"model": model}, _between_datasets(planner, model, answers, alike)))
            used |= alike.keys()
        for name, each in sets.items():
            if given := _given_counterpart(planner, each[0], taking_part):
                owner = {"model": model, "dataset": name}
                sources.append((owner, _gap(planner, each, sets[given])))
                used |= {name, given}
    for dataset, models in by_dataset.items():
        if len(models) > 1:
            sources.append(({"dataset": dataset}, _between_models(planner, dataset, models)))
            used.add(dataset)
    for name in wanted or ():
        if name not in used:
            raise InputError(f"transfer.datasets: '{name}' has no partner. Transfer needs {NEEDS}.")
    return sources


def _check_names(planner: Planner) -> None:
    own = planner.study.transfer
    for name in own.datasets or ():
        check_dataset(planner, name, "transfer.datasets", must_generate=False)
    for answered, given in own.given.items():
        check_dataset(planner, answered, "transfer.given", must_generate=True)
        check_dataset(planner, given, f"transfer.given.{answered}", must_generate=False)
        settings = planner.study.datasets[given]
        if settings.scored or not settings.has_response:
            raise InputError(f"transfer.given.{answered}: '{given}' has no given answers to judge.")


def _scope(planner: Planner) -> dict[str, int]:
    return {"rows": planner.study.transfer.rows, "seed": planner.study.seed}


def _needs(planner: Planner, members: Iterable[Probed]) -> Resources:
    return readout_needs([reading for reading, _ in members], planner.study.transfer.rows, FITS)


def _independent_pairs(sets: dict[str, Probed]) -> list[tuple[str, str]]:
    """A combined set has trained on its members' rows, so it shows nothing about them."""
    members = {name: {*(reading.settings.combine or [name])} for name, (reading, _) in sets.items()}
    return [(a, b) for a, b in combinations(sets, 2) if members[a].isdisjoint(members[b])]


def _matrices(sets: dict[str, Probed]) -> Iterator[tuple[str, dict[str, Probed]]]:
    """Foreseeing one's own success and judging a given text are two tasks, and are kept apart."""
    for answers, generates in (("own", True), ("given", False)):
        alike = {name: each for name, each in sets.items() if each[0].generates == generates}
        if paired := {name for pair in _independent_pairs(alike) for name in pair}:
            yield answers, {name: probed for name, probed in alike.items() if name in paired}


def _between_datasets(
    planner: Planner, model: str, answers: str, sets: dict[str, Probed]
) -> Artifact:
    settings = {
        # As pairs, since keys ignore a mapping's order.
        "positions": [(name, reading.primary) for name, (reading, _) in sets.items()],
        "pairs": _independent_pairs(sets),
        "answers": answers,
    }
    return planner.plan.step(
        "transfer",
        [model, answers],
        _scope(planner) | settings,
        {"sets": {name: readout_inputs(planner, probed) for name, probed in sets.items()}},
        _needs(planner, sets.values()),
        module=f"{PACKAGE}.transfer",
    )


def _given_counterpart(planner: Planner, own: ModelRun, sets: dict[str, Probed]) -> str | None:
    if named := planner.study.transfer.given.get(own.dataset):
        return named
    if not (own.dataset in sets and own.generates and own.settings.preset):
        return None
    for name, (other, _) in sets.items():
        if other.settings.preset == own.settings.preset and other.settings.has_response:
            return name
    return None


def _gap(planner: Planner, own: Probed, given: Probed) -> Artifact:
    return planner.plan.step(
        "generation_gap",
        own[0].names,
        _scope(planner) | {"given": given[0].dataset},
        {"own": readout_inputs(planner, own), "given": readout_inputs(planner, given)},
        _needs(planner, [own, given]),
        module=f"{PACKAGE}.generation_gap",
    )


def _between_models(planner: Planner, dataset: str, models: dict[str, Probed]) -> Artifact:
    first, facts = next(iter(models.values()))[0], planner.facts.models
    # One probe for all, so that the scaling plot compares models alone.
    probe = guide(planner, first.model)
    sizes = [(model, facts[model].parameters, facts[model].layers) for model in models]
    return planner.plan.step(
        "model_transfer",
        [dataset],
        _scope(planner) | {"primary": first.primary, "probe": probe, "sizes": sizes},
        {"models": {name: readout_inputs(planner, each, probe) for name, each in models.items()}},
        _needs(planner, models.values()),
        module=f"{PACKAGE}.model_transfer",
    )


EXPERIMENT = Experiment(
    "transfer",
    _plan,
    tables=[
        *("transfer", "transfer_differences", "generation_gap"),
        *("model_transfer", "model_transfer_differences", "scaling"),
    ],
    needs=NEEDS,
)
