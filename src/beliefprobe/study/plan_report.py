"""Plans what follows the experiments: their tables, the claims, the figures and the page."""

from collections import Counter
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from beliefprobe.config.probe import full_grid
from beliefprobe.engine.graph import Resources
from beliefprobe.engine.keys import PACKAGE, file_digest
from beliefprobe.engine.spec import Artifact
from beliefprobe.engine.tables import Table
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.planner import Planner
from beliefprobe.report.jobs import specs
from beliefprobe.study.config import KNOWN

_WRITERS = Counter(table.name for experiment in KNOWN for table in experiment.tables)
Planned = tuple[Experiment, Artifact]
"""An experiment and its joined tables."""


@dataclass(frozen=True)
class Page:
    """The stages that end in one page."""

    claims: Artifact
    figures: Artifact
    report: Artifact


def about(planner: Planner) -> dict[str, Any]:
    """Describes what was studied, for the report and the record of a run."""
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


def plan_tables(planner: Planner, experiment: Experiment, sources: list[Source]) -> list[Planned]:
    """Plans an experiment's tables, unless it applies to no model and data set."""
    if not sources:
        return []
    pieces = {
        table.name: [
            specs.Piece(**vars(source))
            for source in sources
            if table in planner.plan.specs[source.artifact.stage].tables()
        ]
        for table in experiment.tables
    }
    return [(experiment, _join(planner, experiment.name, experiment.tables, pieces))]


def plan_shared_tables(planner: Planner, planned: list[Planned]) -> None:
    """Plans each table to which several experiments add rows, so that it waits for them all."""
    tables = {table.name: table for experiment, _ in planned for table in experiment.tables}
    for name, table in tables.items():
        pieces = [
            specs.Piece(artifact=joined)
            for experiment, joined in planned
            if table in experiment.tables
        ]
        if len(pieces) > 1:
            planner.plan.withdraw(f"tables/{name}.csv")
            _join(planner, name, [table], {name: pieces})


def plan_page(planner: Planner, planned: list[Planned]) -> Page:
    """Plans the claims, the figures and the page of these experiments."""
    plan, probes = planner.plan, list(planner.study.probes)
    experiments = [experiment for experiment, _ in planned]
    joined = [tables for _, tables in planned]
    judging = specs.ClaimsSpec(kinds=_kinds_of_data(planner), probes=probes, joined=joined)
    claims = plan.add(judging, ["all"])
    drawers = filter(find_spec, (experiment.module("figures") for experiment in experiments))
    drawing = specs.FiguresSpec(drawers=list(drawers), joined=joined)
    figures = plan.add(drawing, ["all"], Resources(own_process=True))
    writing = specs.ReportSpec(
        sections=[_part(experiment, "report") for experiment in experiments],
        probes=probes,
        about=about(planner),
        templates=[file_digest(path) for path in _templates()],
        joined=joined,
        claims=claims,
        figures=figures,
    )
    return Page(claims, figures, plan.add(writing, ["all"]))


def _join(
    planner: Planner, name: str, tables: list[Table], pieces: dict[str, list[specs.Piece]]
) -> Artifact:
    columns = {table.name: list(table.columns) for table in tables}
    joined = planner.plan.add(specs.TablesSpec(columns=columns, pieces=pieces), [name])
    for table in tables:
        planner.plan.publish(f"tables/{table.name}.csv", joined, f"{table.name}.csv")
    return joined


def _part(experiment: Experiment, module: str) -> specs.ReportPart:
    unshared = [table.name for table in experiment.tables if _WRITERS[table.name] == 1]
    return specs.ReportPart(module=experiment.module(module), tables=unshared)


def _kinds_of_data(planner: Planner) -> list[specs.KindOfData]:
    """With the claims of all known experiments, so that one that did not run says so."""
    kinds = []
    for scored in (False, True):
        datasets = [name for name, data in planner.study.datasets.items() if data.scored == scored]
        claims = [_part(known, "claims") for known in KNOWN if known.scored == scored]
        if datasets:
            kinds.append(specs.KindOfData(datasets=datasets, claims=claims))
    return kinds


def _templates() -> list[Path]:
    patterns = ("report/templates/*.*", "experiments/*/templates/*.*")
    return sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
