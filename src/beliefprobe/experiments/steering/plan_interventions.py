"""What steering and erasure plan alike: arms are fitted, answered, graded and compared."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from beliefprobe.config.probe import PROBES, ProbeSettings, full_grid
from beliefprobe.core.blocks import shard_name
from beliefprobe.core.errors import InputError, suggest
from beliefprobe.engine.graph import Artifact, Resources
from beliefprobe.experiments.steering.settings import InterventionSettings
from beliefprobe.pipeline.experiment import Probed
from beliefprobe.pipeline.plan import ModelRun, Planner, grading_resources
from beliefprobe.pipeline.plan_probes import FITS_PER_SETTING

# Two probes at two layers for each of five folds, with a few Gram matrices' work each.
ARM_FITS = 60 * FITS_PER_SETTING


def answered(
    planner: Planner, probed: list[Probed], own: InterventionSettings, key: str
) -> Iterator[Probed]:
    """The models and data sets to answer again."""
    for name in own.datasets or ():
        check_dataset(planner, name, f"{key}.datasets", must_generate=True)
    for reading, probing in probed:
        if reading.decoding and (own.datasets is None or reading.dataset in own.datasets):
            yield reading, probing


def check_dataset(planner: Planner, name: str, key: str, must_generate: bool) -> None:
    datasets = planner.study.datasets
    if name not in datasets:
        raise InputError(f"{key}: unknown data set '{name}'. {suggest(name, datasets)}")
    if datasets[name].scored:
        raise InputError(f"{key}: '{name}' has scores, and this needs right and wrong answers.")
    if must_generate and not datasets[name].generates:
        raise InputError(f"{key}: '{name}' is not a set of problems that the model answers itself.")


def probed_inputs(probed: Probed, own: InterventionSettings, key: str) -> dict[str, Artifact]:
    """Each fold's layer is the logistic probe's, or else that of the first probe listed."""
    reading, probing = probed
    if own.subset == "curated" and not reading.settings.curate:
        raise InputError(f"{key}.subset: the data set '{reading.dataset}' has `curate: false`.")
    selection = probing.selections.get("logistic") or next(iter(probing.selections.values()))
    return {"examples": reading.examples, "store": reading.store, "selection": selection}


def fitting_settings(planner: Planner, own: InterventionSettings, *keys: str) -> dict[str, Any]:
    grids = {}
    for name in ("logistic", "pls"):
        listed = planner.study.probes.get(name, ProbeSettings())
        grid = PROBES[name].grid if listed.estimator else full_grid(name, listed)
        grids[name] = list(grid.items())
    return own.model_dump(include={"subset", *keys}) | {"grids": grids, "seed": planner.study.seed}


def fitting_needs(reading: ModelRun) -> Resources:
    needs = reading.workload.probing(ARM_FITS)
    layers_held_mb = reading.workload.store_bytes(layers=15, positions=1) // 10**6
    return replace(needs, mem_mb=needs.mem_mb + layers_held_mb)


def plan_effects(
    planner: Planner,
    reading: ModelRun,
    arms: Artifact,
    own: InterventionSettings,
    arm_count: int,
    table: str,
) -> Artifact:
    """The stage that saves `table`, its swings and its floor, and every text."""
    plan, names, grader = planner.plan, reading.names, reading.settings.effective_grader
    assert grader is not None
    assert reading.prompts is not None
    workload = replace(reading.workload, rows=arm_count * min(own.problems, reading.workload.rows))
    answers = plan.step(
        "steer",
        names,
        reading.decoding,
        {"arms": arms, "prompts": Artifact(reading.prompts)},
        workload.generating(),
        [shard_name(index, workload.shards) for index in range(workload.shards)],
        module="experiments.steering.steer",
    )
    grades = plan.step(
        "grade_steered",
        names,
        {"grader": grader.model_dump(mode="json")},
        {"table": reading.table, "answers": answers},
        grading_resources(planner.machine, grader.name, workload.rows),
        module="experiments.steering.grade_steered",
        also=[grader.module],
        scripts=[None if grader.module else grader.name],
    )
    inputs = {"arms": arms, "grades": grades, "examples": reading.examples}
    settings = {"table": table, "margin": own.margin}
    effects = plan.step("effects", names, settings, inputs, module="experiments.steering.effects")
    plan.publish("/".join([*names, f"{table}_texts.csv"]), effects, "texts.csv")
    return effects
