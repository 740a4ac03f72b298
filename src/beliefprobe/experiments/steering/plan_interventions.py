"""What steering and erasure plan alike: arms are fitted, answered, graded and compared."""

from dataclasses import replace

from beliefprobe.config.probe import PROBES, ProbeSettings, full_grid
from beliefprobe.core.errors import InputError
from beliefprobe.engine.graph import Resources
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.steering.settings import InterventionSettings
from beliefprobe.experiments.steering.specs import EffectsSpec, GradeSteeredSpec, SteerSpec
from beliefprobe.experiments.steering.tables import EffectTables
from beliefprobe.pipeline.plan_probes import FITS_PER_SETTING
from beliefprobe.pipeline.planner import ModelRun, Planner
from beliefprobe.pipeline.specs import Grid, ProbedInputs
from beliefprobe.pipeline.workload import Workload, grading_resources

# Two probes at two layers for each of five folds, with a few Gram matrices' work each.
FITS_PER_JOB = 60 * FITS_PER_SETTING
MAX_LAYERS_HELD = 15


def runs_to_answer(
    planner: Planner, model_runs: list[ModelRun], settings: InterventionSettings, key: str
) -> list[ModelRun]:
    """Returns the runs whose problems are answered again. `key` is that of `settings`."""
    for name in settings.datasets or ():
        planner.check_dataset(name, f"{key}.datasets", must_generate=True)
    wanted = planner.study.datasets if settings.datasets is None else settings.datasets
    return [run for run in model_runs if run.decoding and run.dataset in wanted]


def probed_inputs(model_run: ModelRun, settings: InterventionSettings, key: str) -> ProbedInputs:
    """Returns the run's rows and states, with the logistic probe's layers, or else the first's."""
    if settings.subset == "curated" and not model_run.settings.curate:
        raise InputError(f"{key}.subset: the data set '{model_run.dataset}' has `curate: false`.")
    probes = list(model_run.selections)
    return model_run.probed_by("logistic" if "logistic" in probes else probes[0])


def probe_grids(planner: Planner, *probes: str) -> dict[str, Grid]:
    """Returns these built-in probes' grids, as the study sets them or else by default."""
    grids = {}
    for name in probes:
        listed = planner.study.probes.get(name, ProbeSettings())
        grid = PROBES[name].grid if listed.estimator else full_grid(name, listed)
        grids[name] = list(grid.items())
    return grids


def fitting_resources(workload: Workload) -> Resources:
    """Returns what a job needs to fit each fold's directions or erasers."""
    held_mb = workload.store_bytes(MAX_LAYERS_HELD, positions=1) / 1e6
    return workload.probing(FITS_PER_JOB).plus(held_mb)


def plan_effects(
    planner: Planner,
    model_run: ModelRun,
    settings: InterventionSettings,
    arms: Artifact,
    arm_count: int,
    tables: EffectTables,
) -> Artifact:
    """Plans the answers under the arms, and their grades. Returns the stage that saves `tables`."""
    plan, names, grader = planner.plan, model_run.names, model_run.settings.effective_grader
    assert grader is not None
    assert model_run.decoding is not None
    assert model_run.prompts is not None
    assert model_run.table is not None
    problems = min(settings.problems, model_run.workload.rows)
    workload = replace(model_run.workload, rows=arm_count * problems)

    steer = SteerSpec(
        model=model_run.loading, decoding=model_run.decoding, arms=arms, prompts=model_run.prompts
    )
    answers = plan.add(steer, names, workload.generating(), workload.shard_names)
    grade = GradeSteeredSpec(grader=grader, table=model_run.table, answers=answers)
    grades = plan.add(grade, names, grading_resources(planner.machine, grader.name, workload.rows))
    compare = EffectsSpec(
        table_name=tables.changes.name,
        margin=settings.margin,
        arms=arms,
        grades=grades,
        examples=model_run.examples,
    )
    effects = plan.add(compare, names)
    plan.publish(model_run.path(f"{tables.changes.name}_texts.csv"), effects, "texts.csv")
    return effects
