"""Plans a whole study."""

from dataclasses import asdict, dataclass
from typing import Any

from beliefprobe.config.probe import full_grid
from beliefprobe.config.study import Study
from beliefprobe.plan.facts import resolve
from beliefprobe.plan.graph import Needs, Plan, Product
from beliefprobe.plan.keys import PACKAGE, file_digest
from beliefprobe.plan.machine import Machine
from beliefprobe.plan.probing import Probing, plan_probing
from beliefprobe.plan.reading import Planner, Reading, plan_pool, plan_reading

PROBE_TABLES = [
    *("datasets", "curation", "lengths", "skipped"),
    *("probes", "summary", "positions", "choices", "settings", "comparisons"),
]
PROBE_FIGURES = "beliefprobe.report.figures.probing"
EARLY = "probe_report"

Source = tuple[dict[str, str], Product]
"""A stage that holds pieces of tables, and the columns that say whose they are."""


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
    sources = []
    for reading in readings:
        probing = plan_probing(planner, reading)
        sources += _probe_sources(reading, probing)
        folder = "/".join(reading.names)
        for product, name in [
            (reading.examples, "examples.parquet"),
            (reading.store, "activations.zarr/zarr.json"),
            (probing.comparison, "scores.csv"),
        ]:
            plan.publish(f"{folder}/{name}", product, name, "all", EARLY)

    tables = _plan_tables(plan, "probes", PROBE_TABLES, sources, "all", EARLY)
    figures, report = _plan_report(planner, "probes", [tables])
    plan.publish("probe_report.html", report, "report.html", EARLY)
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


def _probe_sources(reading: Reading, probing: Probing) -> list[Source]:
    owner = {"model": reading.model, "dataset": reading.dataset}
    return [
        (owner, reading.examples),
        *((owner | {"method": name}, each) for name, each in probing.selections.items()),
        (owner, probing.controls),
        (owner, probing.comparison),
    ]


def _plan_tables(
    plan: Plan, name: str, tables: list[str], sources: list[Source], *targets: str
) -> Product:
    settings = {"tables": tables, "owners": [owner for owner, _ in sources]}
    product = plan.step("tables", [name], settings, {"sources": [each for _, each in sources]})
    for table in tables:
        plan.publish(f"tables/{table}.csv", product, f"{table}.csv", *targets)
    return product


def _plan_report(planner: Planner, name: str, tables: list[Product]) -> tuple[Product, Product]:
    plan = planner.plan
    needs = Needs(mem_mb=4000, minutes=30, own_process=True)
    figures = plan.step("figures", [name], None, {"tables": tables}, needs, also=[PROBE_FIGURES])
    templates = sorted((PACKAGE / "report" / "templates").iterdir())
    settings = {"about": about(planner), "order": list(planner.study.probes), "templates": [file_digest(path) for path in templates]}
    return figures, plan.step("report", [name], settings, {"tables": tables, "figures": figures})
