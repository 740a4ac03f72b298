"""Plans transfer between data sets and between models, and the generation gap."""

from collections.abc import Iterable, Iterator

from beliefprobe.errors import InputError
from beliefprobe.plan.experiment import Experiment, Probed, Source
from beliefprobe.plan.graph import Needs, Product
from beliefprobe.plan.interventions import check_dataset
from beliefprobe.plan.reading import Planner, Reading
from beliefprobe.plan.readout import guide, readout_inputs, readout_needs

PACKAGE = "experiments.transfer"
# In Gram matrices, for each data set or model that takes part.
FITS = 400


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
    for model, sets in by_model.items():
        taking_part = {name: each for name, each in sets.items() if name in by_dataset}
        sources += _between_datasets(planner, model, taking_part)
        for name, each in sets.items():
            if given := _given_counterpart(planner, each[0], taking_part):
                owner = {"model": model, "dataset": name}
                sources.append((owner, _gap(planner, each, sets[given])))
    for dataset, models in by_dataset.items():
        if len(models) > 1:
            sources.append(({"dataset": dataset}, _between_models(planner, dataset, models)))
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


def _needs(planner: Planner, members: Iterable[Probed]) -> Needs:
    return readout_needs([reading for reading, _ in members], planner.study.transfer.rows, FITS)


def _between_datasets(planner: Planner, model: str, sets: dict[str, Probed]) -> Iterator[Source]:
    """Foreseeing one's own success and judging a given text are two tasks, and are kept apart."""
    for answers, generates in (("own", True), ("given", False)):
        alike = {name: each for name, each in sets.items() if each[0].generates == generates}
        if len(alike) > 1:
            # As pairs, since keys ignore a mapping's order.
            positions = [(name, reading.primary) for name, (reading, _) in alike.items()]
            yield (
                {"model": model},
                planner.plan.step(
                    "transfer",
                    [model, answers],
                    _scope(planner) | {"positions": positions, "answers": answers},
                    {"sets": {name: readout_inputs(planner, e) for name, e in alike.items()}},
                    _needs(planner, alike.values()),
                    module=f"{PACKAGE}.datasets",
                ),
            )


def _given_counterpart(planner: Planner, own: Reading, sets: dict[str, Probed]) -> str | None:
    if named := planner.study.transfer.given.get(own.dataset):
        return named
    if not (own.dataset in sets and own.generates and own.settings.preset):
        return None
    for name, (other, _) in sets.items():
        if other.settings.preset == own.settings.preset and other.settings.has_response:
            return name
    return None


def _gap(planner: Planner, own: Probed, given: Probed) -> Product:
    return planner.plan.step(
        "generation_gap",
        own[0].names,
        _scope(planner) | {"given": given[0].dataset},
        {"own": readout_inputs(planner, own), "given": readout_inputs(planner, given)},
        _needs(planner, [own, given]),
        module=f"{PACKAGE}.gap",
    )


def _between_models(planner: Planner, dataset: str, models: dict[str, Probed]) -> Product:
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
        module=f"{PACKAGE}.models",
    )


EXPERIMENT = Experiment(
    "transfer",
    _plan,
    tables=["transfer", "transfer_differences", "generation_gap", "model_transfer", "scaling"],
)
