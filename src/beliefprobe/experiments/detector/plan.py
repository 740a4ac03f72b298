"""Plans the detector of each model on each data set."""

from dataclasses import asdict, replace
from math import ceil
from typing import Any

from beliefprobe.core.errors import InputError
from beliefprobe.engine.graph import Artifact
from beliefprobe.pipeline.experiment import Experiment, Probed, Source
from beliefprobe.pipeline.plan import ModelRun, Planner
from beliefprobe.pipeline.plan_probes import Probing

PACKAGE = "experiments.detector"
POSITIONS_READ = 3
# In Gram matrices, for each layer: six searches, with their solves.
COST_PER_LAYER = 100
ROWS_TRACED = 4


def _plan(planner: Planner, probed: list[Probed]) -> list[Source]:
    sources = []
    for reading, probing in probed:
        timings = _timings(planner, reading)
        fitted = {name: _fit(planner, reading, name, when) for name, when in timings.items()}
        assessed = {
            name: _assess(planner, reading, probing, name, when, fitted[name])
            for name, when in timings.items()
        }
        exported = _export(planner, reading, timings, {"fitted": fitted, "assessed": assessed})
        home = "/".join(reading.names)
        for name in timings:
            planner.plan.publish(f"{home}/{name}/detector.json", exported, f"{name}/detector.json")
            planner.plan.publish(f"{home}/{name}_scores.csv", assessed[name], "scores.csv")
        planner.plan.publish(f"{home}/to_label.csv", assessed["detector"], "to_label.csv")
        owner = {"model": reading.model, "dataset": reading.dataset}
        sources += [(owner, product) for product in (*assessed.values(), exported)]
    return sources


def _natural(reading: ModelRun) -> str:
    return "after" if reading.primary == "response_end" else "before"


def _timings(planner: Planner, reading: ModelRun) -> dict[str, str]:
    """By folder. A model that answers for itself gets both a router and a checker."""
    wanted = planner.study.detector.when
    when = _natural(reading) if wanted == "auto" else wanted
    if when == "after" and not (reading.generates or _natural(reading) == "after"):
        raise InputError(f"detector.when: the data set '{reading.dataset}' has no responses.")
    other = "before" if when == "after" else "after"
    return {"detector": when} | ({f"detector_{other}": other} if reading.generates else {})


def _fit(planner: Planner, reading: ModelRun, name: str, when: str) -> Artifact:
    own, stored = planner.study.detector, planner.probe_layers(reading.model)
    layers = stored[::-1][:: ceil(len(stored) / own.layers)][::-1]
    sample = replace(reading.workload, rows=min(own.rows, reading.workload.rows))
    needs = sample.probing(COST_PER_LAYER * len(layers))
    held = sample.store_bytes(2 * len(layers), POSITIONS_READ) + reading.workload.store_bytes(4, 1)
    return planner.plan.step(
        "fit_detector",
        [*reading.names, name],
        {"when": when, "layers": layers, "rows": own.rows, "seed": planner.study.seed},
        {"examples": reading.examples, "store": reading.store},
        replace(needs, mem_mb=needs.mem_mb + held // 10**6),
        module=f"{PACKAGE}.fit_detector",
    )


def _assess(
    planner: Planner, reading: ModelRun, probing: Probing, name: str, when: str, fitted: Artifact
) -> Artifact:
    settings = planner.study.detector.model_dump(include={"error_rate", "confidence", "precision"})
    settings |= {"name": name, "when": when, "model": reading.model_spec["model"]}
    inputs: dict[str, Any] = {"examples": reading.examples, "store": reading.store}
    if when == _natural(reading):
        inputs |= {"probes": probing.selections, "controls": probing.controls}
    return planner.plan.step(
        "assess_detector",
        [*reading.names, name],
        settings,
        inputs | {"fitted": fitted},
        reading.workload.probing(COST_PER_LAYER),
        module=f"{PACKAGE}.assess_detector",
    )


def _export(
    planner: Planner, reading: ModelRun, timings: dict[str, str], inputs: dict[str, Any]
) -> Artifact:
    study, whole = planner.study, reading.workload
    options = study.models[reading.model].model_dump(include={"chat_template_kwargs", "fast_path"})
    settings = reading.model_spec | {
        "about": asdict(whole.model) | {"dtype": whole.dtype} | options,
        "detectors": timings,
        "datasets": {
            name: study.datasets[name].model_dump(mode="json", exclude_unset=True)
            for name in reading.settings.combine or [reading.dataset]
        },
    }
    tokens = ROWS_TRACED * whole.given_tokens // whole.rows
    needs = replace(whole, rows=ROWS_TRACED, given_tokens=tokens, wanted_shards=1).reading(1, 1)
    inputs = inputs | {"examples": reading.examples}
    module = f"{PACKAGE}.export"
    return planner.plan.step("export", reading.names, settings, inputs, needs, module=module)


EXPERIMENT = Experiment(
    "detector",
    _plan,
    tables=[
        *("summary", "detector", "detector_comparisons", "reliability", "risk_coverage"),
        *("tokens_saved", "confident_errors", "class_view", "sentences", "by_source"),
    ],
)
