"""Plans a whole study."""

from dataclasses import asdict, dataclass

from beliefprobe.config.study import BaseStudy
from beliefprobe.core.errors import InputError
from beliefprobe.engine.graph import Plan
from beliefprobe.engine.machine import Machine
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.facts import resolve
from beliefprobe.pipeline.plan import plan_model_runs
from beliefprobe.pipeline.plan_probes import with_probes
from beliefprobe.pipeline.planner import ModelRun, Planner
from beliefprobe.study.config import KNOWN
from beliefprobe.study.plan_report import plan_page, plan_shared_tables, plan_tables

EARLY = "probe_report"
"""The target that stops after the experiments that always run."""


@dataclass(frozen=True)
class PlannedStudy:
    """A study with its plan, and each model's run on each data set."""

    planner: Planner
    model_runs: list[ModelRun]

    @property
    def plan(self) -> Plan:
        return self.planner.plan


def plan_study(study: BaseStudy, machine: Machine) -> PlannedStudy:
    """Plans every job, from the rows to the report. Nothing is computed on a model."""
    plan = Plan(str(study.results), machine=asdict(machine))
    planner = Planner(plan, study, resolve(study, plan.work), machine)
    plan.kept += planner.facts.folders_in_use()
    model_runs = [
        model_run if model_run.settings.scored else with_probes(planner, model_run)
        for model in study.models
        for model_run in plan_model_runs(planner, model)
    ]
    for model_run in model_runs:
        for artifact, name in (
            (model_run.examples, "examples.parquet"),
            (model_run.store, "activations.zarr/zarr.json"),
        ):
            plan.publish(model_run.path(name), artifact, name)

    planned = []
    for experiment in (experiment for experiment in KNOWN if experiment.always):
        sources = _plan_experiment(planner, experiment, model_runs)
        planned += plan_tables(planner, experiment, sources)
    plan.targets[EARLY] = list(plan.targets["all"])
    plan.publish("probe_report.html", plan_page(planner, planned).report, "report.html", EARLY)

    for experiment in (experiment for experiment in KNOWN if not experiment.always):
        if study.experiments is None or experiment.name in study.experiments:
            sources = _plan_experiment(planner, experiment, model_runs)
            planned += plan_tables(planner, experiment, sources)
    plan_shared_tables(planner, planned)
    page = plan_page(planner, planned)
    plan.publish("tables/claims.csv", page.claims, "claims.csv")
    plan.publish("figures/index.json", page.figures, "figures/index.json")
    plan.publish("report.html", page.report, "report.html")
    return PlannedStudy(planner, model_runs)


def _plan_experiment(
    planner: Planner, experiment: Experiment, model_runs: list[ModelRun]
) -> list[Source]:
    of_its_kind = [run for run in model_runs if run.settings.scored == experiment.scored]
    # Without any run it plans nothing, but still checks what its settings name.
    sources = experiment.plan(planner, of_its_kind)
    if not sources and experiment.name in (planner.study.experiments or ()):
        raise InputError(
            f"experiments: '{experiment.name}' has nothing to run on. It needs {experiment.needs}."
        )
    return sources
