"""Plans the probes, their selection and their controls for one model on one data set."""

from dataclasses import dataclass, replace
from math import ceil, prod
from typing import Any

from beliefprobe.config.probe import full_grid, kind_of
from beliefprobe.engine.graph import Artifact
from beliefprobe.pipeline.plan import ModelRun, Planner

FITS_PER_SETTING = 15
SHUFFLED_LAYERS = 4
# The bag of words' sparse matrices, with the copies that a fit makes.
WORD_COUNT_BYTES_PER_TOKEN = 400
# One setting of a non-linear probe, in Gram matrices.
COST = {"svc": 0.3, "xgboost": 3.0, "mlp": 3.0}


@dataclass(frozen=True)
class Probing:
    fits: dict[str, Artifact]
    selections: dict[str, Artifact]
    controls: Artifact
    comparison: Artifact


def plan_probing(planner: Planner, reading: ModelRun) -> Probing:
    plan, seed = planner.plan, planner.study.seed
    inputs = {"examples": reading.examples, "store": reading.store}
    fits, selections = {}, {}
    for name, probe in planner.study.probes.items():
        kind, grid = kind_of(name, probe), full_grid(name, probe)
        wanted = probe.positions or ["all" if kind.linear else "primary"]
        positions = [p for p in reading.positions if {p, "all"} & {*wanted} or p == reading.primary]
        settings = {
            "probe": kind.module,
            "class": probe.estimator,
            # As pairs, since ties go to the earlier setting and keys ignore a mapping's order.
            "grid": list(grid.items()),
            "positions": positions,
            "primary": reading.primary,
            "cut_off_both_ways": kind.linear,
            "gpu": probe.gpu,
            "seed": seed,
        }
        cost = 3 if kind.linear else COST.get(name, 8) * prod(map(len, grid.values()))
        views = 2 * len(positions)
        layers, names = planner.probe_layers(reading.model, name), [*reading.names, name]
        needs = reading.workload.probing(
            views * FITS_PER_SETTING * cost, kind.own_process, probe.gpu, len(layers)
        )
        code: dict[str, Any] = {"also": [kind.module], "scripts": [probe.estimator]}
        fits[name] = plan.step("probe", names, settings, inputs, needs, map(str, layers), **code)
        choosing = {"layers": layers, "grid": settings["grid"], "primary": reading.primary}
        selections[name] = plan.step(
            "select", names, choosing, {"examples": reading.examples, "fits": fits[name]}
        )

    layers = planner.probe_layers(reading.model)
    spread = layers[::-1][:: ceil(len(layers) / SHUFFLED_LAYERS)][::-1]
    controlling = {"layers": spread, "primary": reading.primary, "seed": seed}
    needs = reading.workload.probing(20 * SHUFFLED_LAYERS * FITS_PER_SETTING)
    words_mb = reading.workload.given_tokens * WORD_COUNT_BYTES_PER_TOKEN // 10**6
    needs = replace(needs, mem_mb=needs.mem_mb + words_mb)
    controls = plan.step("controls", reading.names, controlling, inputs, needs)
    comparing = {"examples": reading.examples, "probes": selections, "controls": controls}
    comparison = plan.step(
        "compare",
        reading.names,
        {"primary": reading.primary},
        comparing,
        module="experiments.probing.compare",
    )
    return Probing(fits, selections, controls, comparison)
