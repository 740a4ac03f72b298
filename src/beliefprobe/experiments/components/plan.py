"""Plans the search for components of a high score, and their removal from the model."""

from dataclasses import replace

from beliefprobe.core.errors import InputError
from beliefprobe.engine.graph import Artifact, Resources
from beliefprobe.experiments.finetune.plan import passes_needs, plan_adapter, plan_ridge
from beliefprobe.pipeline.experiment import Experiment, Source
from beliefprobe.pipeline.plan import ModelRun, Planner

# For each pair of texts, in each shuffle and layer of the three searches.
SECONDS_PER_PAIR = 1e-8


def _plan(planner: Planner, readings: list[ModelRun]) -> list[Source]:
    wanted = planner.study.components
    if (highest := max(wanted.names, default=0)) > wanted.most_clusters:
        raise InputError(
            f"components.names: there can be no cluster {highest}, as `most_clusters` is "
            f"{wanted.most_clusters}."
        )
    return [
        ({"model": reading.model, "dataset": reading.dataset}, _decompose(planner, reading))
        for reading in readings
    ]


def _decompose(planner: Planner, reading: ModelRun) -> Artifact:
    own, whole = planner.study.components, reading.workload
    rows, layers = min(own.rows, whole.rows), len(reading.layers)
    if own.high and own.high >= rows:
        raise InputError(
            f"components.high: only {rows} texts of '{reading.dataset}' are studied, so "
            f"{own.high} cannot be the high ones."
        )

    def step(rule: str, settings: dict, inputs: dict, needs: Resources | None = None) -> Artifact:
        module = f"experiments.components.{rule}"
        return planner.plan.step(rule, reading.names, settings, inputs, needs, module=module)

    adapted = {"examples": reading.examples, "adapter": plan_adapter(planner, reading)}
    inputs, scope = (
        adapted | {"store": reading.store},
        {"rows": own.rows, "seed": planner.study.seed},
    )
    sample = replace(whole, rows=rows)
    if planner.study.finetune.epochs:
        needs = passes_needs(reading, rows / whole.rows, 2 * sample.store_bytes(layers, 1) / 1e6)
        inputs |= {"tuned": step("tuned_states", scope | reading.model_spec, inputs, needs)}

    needs = whole.probing(0, own_process=True)
    minutes = 15 + int(SECONDS_PER_PAIR * rows**2 * layers * own.shuffles / 60)
    found = step(
        "components",
        scope | own.model_dump(exclude={"names"}),
        inputs | {"ridge": plan_ridge(planner, reading)},
        replace(needs, minutes=minutes),
    )
    tested = min(rows, (own.most_clusters + 1) * own.tested)
    needs = passes_needs(reading, (1 + own.most_clusters + own.controls) * tested / whole.rows)
    removal = step("removal", reading.model_spec, adapted | {"components": found}, needs)
    names = {str(number): name for number, name in own.names.items()}
    return step("removal_effects", {"names": names}, {"components": found, "removal": removal})


EXPERIMENT = Experiment(
    "components",
    _plan,
    tables=[
        *("components", "source_decodability", "borderline", "borderline_curves"),
        *("score_similarity", "clusters", "exemplars", "cluster_map", "cluster_angles", "removal"),
    ],
    scored=True,
    needs="a data set with a `score` column",
)
