"""Plans a whole study."""

import importlib
from dataclasses import asdict, dataclass
from typing import Any

from beliefprobe.config.probe import full_grid
from beliefprobe.config.study import EXPERIMENTS, Study
from beliefprobe.plan.experiment import Experiment, Probed, Source
from beliefprobe.plan.facts import resolve
from beliefprobe.plan.graph import Needs, Plan, Product
from beliefprobe.plan.keys import PACKAGE, file_digest
from beliefprobe.plan.machine import Machine
from beliefprobe.plan.probing import plan_probing
from beliefprobe.plan.reading import Planner, Reading, plan_pool, plan_reading

EARLY = "probe_report"
Planned = tuple[Experiment, Product]
"""An experiment and its tables."""


@dataclass(frozen=True)
class PlannedStudy:
    planner: Planner
    readings: list[Reading]

    @property
    def plan(self) -> Plan:
        return self.planner.plan


def plan_study(study: Study, machine: Machine) -> PlannedStudy:
    plan = Plan(str(study.results), machine=asdict(machine))
    facts = resolve(study, plan.work)
    planner = Planner(plan, study, facts, machine)
    plan.kept += [*facts.folders, *(f"model/{each.identity}" for each in facts.models.values())]
    plan.kept += [folder for each in facts.datasets.values() for folder in (each.texts, each.table)]
    readings = [reading for model in study.models for reading in _plan_model(planner, model)]
    probed = [(reading, plan_probing(planner, reading)) for reading in readings]

    planned = _plan_tables(planner, "probes", PROBING, probed, "all", EARLY)
    plan.publish("probe_report.html", _plan_page(planner, planned)[1], "report.html", EARLY)
    for name, module in EXPERIMENTS.items():
        if study.experiments is None or name in study.experiments:
            experiment = importlib.import_module(module).EXPERIMENT
            planned += _plan_tables(planner, name, experiment, probed, "all")
    figures, report = _plan_page(planner, planned)
    plan.publish("figures/index.json", figures, "figures/index.json")
    plan.publish("report.html", report, "report.html")
    return PlannedStudy(planner, readings)


def about(planner: Planner) -> dict[str, Any]:
    """What was studied, for the report and the record of a run."""
    study, facts = planner.study, planner.facts
    models = {
        name: asdict(facts.models[name]) | {"dtype": facts.models[name].dtype(settings)}
        for name, settings in study.models.items()
    }
    datasets = {
        name: {
            "settings": settings.model_dump(mode="json", exclude_defaults=True),
            **(asdict(facts.datasets[name]) if name in facts.datasets else {}),
        }
        for name, settings in study.datasets.items()
    }
    probes = {name: full_grid(name, settings) for name, settings in study.probes.items()}
    return {"models": models, "datasets": datasets, "probes": probes, "seed": study.seed}


def _plan_model(planner: Planner, model: str) -> list[Reading]:
    datasets = planner.study.datasets
    plain = {n: plan_reading(planner, model, n) for n, each in datasets.items() if not each.combine}
    return [
        plan_pool(planner, name, [plain[member] for member in each.combine])
        if each.combine
        else plain[name]
        for name, each in datasets.items()
    ]


def _gather_probing(planner: Planner, probed: list[Probed]) -> list[Source]:
    sources = []
    for reading, probing in probed:
        owner = {"model": reading.model, "dataset": reading.dataset}
        sources += [(owner | {"method": name}, each) for name, each in probing.selections.items()]
        sources += [
            (owner, each) for each in (reading.examples, probing.controls, probing.comparison)
        ]
        for product, name in [
            (reading.examples, "examples.parquet"),
            (reading.store, "activations.zarr/zarr.json"),
            (probing.comparison, "scores.csv"),
        ]:
            planner.plan.publish("/".join([*reading.names, name]), product, name, "all", EARLY)
    return sources


PROBING = Experiment(
    _gather_probing,
    tables=[
        *("datasets", "curation", "lengths", "skipped"),
        *("probes", "summary", "positions", "choices", "settings", "comparisons"),
    ],
    figures="beliefprobe.report.figures.probing",
    section="beliefprobe.report.sections.probing",
)


def _plan_tables(
    planner: Planner, name: str, experiment: Experiment, probed: list[Probed], *targets: str
) -> list[Planned]:
    """Nothing, where the experiment applies to no model and data set."""
    if not (sources := experiment.plan(planner, probed)):
        return []
    settings = {"tables": experiment.tables, "owners": [owner for owner, _ in sources]}
    inputs = {"sources": [product for _, product in sources]}
    tables = planner.plan.step("tables", [name], settings, inputs)
    for table in experiment.tables:
        planner.plan.publish(f"tables/{table}.csv", tables, f"{table}.csv", *targets)
    return [(experiment, tables)]


def _plan_page(planner: Planner, planned: list[Planned]) -> tuple[Product, Product]:
    """The figures, and the report."""
    plan = planner.plan
    inputs: dict[str, Any] = {"tables": [tables for _, tables in planned]}
    drawers = [experiment.figures for experiment, _ in planned]
    figures = plan.step("figures", ["all"], None, inputs, Needs(own_process=True), also=drawers)
    templates = sorted((PACKAGE / "report" / "templates").iterdir())
    settings = {
        "about": about(planner),
        "probes": list(planner.study.probes),
        "templates": [file_digest(path) for path in templates],
    }
    sections = [experiment.section for experiment, _ in planned]
    report = plan.step("report", ["all"], settings, inputs | {"figures": figures}, also=sections)
    return figures, report
