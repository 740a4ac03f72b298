"""Plans a whole study."""

import importlib
from dataclasses import asdict, dataclass

from beliefprobe.config.study import EXPERIMENTS, Study
from beliefprobe.core.errors import InputError
from beliefprobe.engine.graph import Artifact, Plan
from beliefprobe.engine.machine import Machine
from beliefprobe.experiments.probing.plan import plan_linearity
from beliefprobe.pipeline.experiment import Experiment, Probed, Source
from beliefprobe.pipeline.facts import resolve
from beliefprobe.pipeline.plan import ModelRun, Planner, plan_model_run, plan_pool
from beliefprobe.pipeline.plan_probes import plan_probing
from beliefprobe.study.plan_report import plan_page, plan_shared_tables, plan_tables

EARLY = "probe_report"


@dataclass(frozen=True)
class PlannedStudy:
    planner: Planner
    readings: list[ModelRun]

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
    scored = [each for each in readings if each.settings.scored]
    probed = [(each, plan_probing(planner, each)) for each in readings if not each.settings.scored]

    planned = plan_tables(planner, PROBING, PROBING.plan(planner, probed), "all", EARLY)
    planned += plan_tables(planner, SCORES, SCORES.plan(planner, scored), "all", EARLY)
    experiments = [importlib.import_module(module).EXPERIMENT for module in EXPERIMENTS.values()]
    known: list[Experiment] = [PROBING, SCORES, *experiments]
    early = plan_page(planner, planned, known)
    plan.publish("probe_report.html", early.report, "report.html", EARLY)
    for experiment in experiments:
        if study.experiments is None or experiment.name in study.experiments:
            # Without subjects it plans nothing, but still checks what its settings name.
            sources = experiment.plan(planner, scored if experiment.scored else probed)
            if not sources and study.experiments is not None:
                raise InputError(
                    f"experiments: '{experiment.name}' has nothing to run on. "
                    f"It needs {experiment.needs}."
                )
            planned += plan_tables(planner, experiment, sources)
    plan_shared_tables(planner, planned)
    page = plan_page(planner, planned, known)
    plan.publish("tables/claims.csv", page.claims, "claims.csv")
    plan.publish("figures/index.json", page.figures, "figures/index.json")
    plan.publish("report.html", page.report, "report.html")
    return PlannedStudy(planner, readings)


def _plan_model(planner: Planner, model: str) -> list[ModelRun]:
    datasets = planner.study.datasets
    plain = {
        n: plan_model_run(planner, model, n) for n, each in datasets.items() if not each.combine
    }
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
        sources += [(owner, product) for product in plan_linearity(planner, reading, probing)]
        _publish_reading(planner, reading, (probing.comparison, "scores.csv"))
    return sources


def _gather_scores(planner: Planner, scored: list[ModelRun]) -> list[Source]:
    for reading in scored:
        _publish_reading(planner, reading)
    return [({"model": each.model, "dataset": each.dataset}, each.examples) for each in scored]


def _publish_reading(planner: Planner, reading: ModelRun, *others: tuple[Artifact, str]) -> None:
    own = [(reading.examples, "examples.parquet"), (reading.store, "activations.zarr/zarr.json")]
    for product, name in [*own, *others]:
        planner.plan.publish("/".join([*reading.names, name]), product, name, "all", EARLY)


PROBING = Experiment(
    "probing",
    _gather_probing,
    tables=[
        *("datasets", "curation", "lengths", "skipped"),
        *("probes", "summary", "by_source", "positions", "choices", "settings", "comparisons"),
        "linearity",
    ],
)
SCORES = Experiment("scores", _gather_scores, ["scored_sources", "scored_skipped"], scored=True)
