"""Plans what follows the experiments: their tables, the claims, the figures and the page."""

from dataclasses import asdict, dataclass
from typing import Any

from beliefprobe.config.probe import full_grid
from beliefprobe.engine.graph import Artifact, Resources
from beliefprobe.engine.keys import PACKAGE, file_digest
from beliefprobe.pipeline.experiment import SHARED_TABLES, Experiment, Source
from beliefprobe.pipeline.plan import Planner

Planned = tuple[Experiment, Artifact]
"""An experiment and its tables."""


@dataclass(frozen=True)
class Page:
    claims: Artifact
    figures: Artifact
    report: Artifact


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


def plan_tables(
    planner: Planner, experiment: Experiment, sources: list[Source], *targets: str
) -> list[Planned]:
    """Nothing, where the experiment applies to no model and data set."""
    if not sources:
        return []
    return [(experiment, _join(planner, experiment.name, experiment.tables, sources, *targets))]


def plan_shared_tables(planner: Planner, planned: list[Planned]) -> None:
    """Where several experiments add to a table, the published one waits for them all."""
    for table in SHARED_TABLES:
        sources: list[Source] = [({}, each) for e, each in planned if table in e.tables]
        if len(sources) > 1:
            planner.plan.withdraw(f"tables/{table}.csv")
            _join(planner, table, [table], sources)


def _join(
    planner: Planner, name: str, tables: list[str], sources: list[Source], *targets: str
) -> Artifact:
    settings = {"tables": tables, "owners": [owner for owner, _ in sources]}
    inputs = {"sources": [product for _, product in sources]}
    joined = planner.plan.step("tables", [name], settings, inputs)
    for table in tables:
        planner.plan.publish(f"tables/{table}.csv", joined, f"{table}.csv", *targets)
    return joined


def _kinds_of_data(planner: Planner, experiments: list[Experiment]) -> list[dict[str, Any]]:
    """Labelled and scored data sets each have their own experiments, and so their own claims."""
    kinds = [
        {
            "datasets": [n for n, data in planner.study.datasets.items() if data.scored == scored],
            "experiments": [
                (e.module("claims"), e.own_tables) for e in experiments if e.scored == scored
            ],
        }
        for scored in (False, True)
    ]
    return [kind for kind in kinds if kind["datasets"]]


def plan_page(planner: Planner, planned: list[Planned], known: list[Experiment]) -> Page:
    """The claims are those of all `known` experiments, so that one that did not run says so."""
    plan, experiments = planner.plan, [experiment for experiment, _ in planned]
    inputs: dict[str, Any] = {"tables": [tables for _, tables in planned]}
    drawers, sections = (
        [experiment.module(part) for experiment in experiments] for part in ("figures", "report")
    )
    settings: dict[str, Any] = {
        "probes": list(planner.study.probes),
        "own_tables": [experiment.own_tables for experiment in experiments],
    }
    judging = {"probes": settings["probes"], "kinds": _kinds_of_data(planner, known)}
    judges = [experiment.module("claims") for experiment in known]
    claims = plan.step("claims", ["all"], judging, inputs, also=judges)
    figures = plan.step("figures", ["all"], None, inputs, Resources(own_process=True), also=drawers)
    templates = sorted((PACKAGE / "report" / "templates").iterdir())
    settings |= {"about": about(planner), "templates": [file_digest(path) for path in templates]}
    inputs |= {"figures": figures, "claims": claims}
    return Page(claims, figures, plan.step("report", ["all"], settings, inputs, also=sections))
