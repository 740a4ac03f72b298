"""Plans the geometry of each model on each data set: a job on the model, and one on arrays."""

from dataclasses import replace

from beliefprobe.core.errors import InputError
from beliefprobe.engine.graph import Artifact, Resources
from beliefprobe.pipeline.experiment import Experiment, Probed, Source
from beliefprobe.pipeline.plan import ModelRun, Planner
from beliefprobe.pipeline.plan_probes import Probing

PACKAGE = "experiments.geometry"
# In Gram matrices: for each layer, and for all that is done at the chosen ones.
COST_PER_LAYER, COST_ONCE = 10, 400
# Kernels between rows, of which there are at most a thousand, and their copies.
MB_PER_LAYER = 12


def _plan(planner: Planner, probed: list[Probed]) -> list[Source]:
    return [
        ({"model": reading.model, "dataset": reading.dataset}, _measure(planner, reading, probing))
        for reading, probing in probed
    ]


def _measure(planner: Planner, reading: ModelRun, probing: Probing) -> Artifact:
    plan, wanted, whole = planner.plan, planner.study.geometry, reading.workload
    if wanted.layer is not None and wanted.layer not in reading.layers:
        raise InputError(
            f"geometry.layer: layer {wanted.layer} of the model '{reading.model}' is not stored. "
            f"Choose from {', '.join(map(str, reading.layers))}, or add it to `layers`."
        )
    guide = max(probing.selections, key=lambda name: len(planner.probe_layers(reading.model, name)))
    inputs = {"examples": reading.examples, "store": reading.store}
    if wanted.layer is None:
        inputs["selection"] = probing.selections[guide]
    scope = {
        "layer": wanted.layer,
        "rows": wanted.rows,
        "primary": reading.primary,
        "seed": planner.study.seed,
    }
    tracing = {"traced": wanted.traced, "window": wanted.window, "context": whole.model.context}
    traced = min(wanted.traced, wanted.rows, whole.rows)
    # Each prompt is read twice.
    sample = replace(
        whole,
        rows=traced,
        given_tokens=2 * whole.given_tokens * traced // whole.rows,
        wanted_shards=1,
    )
    states = 3 * wanted.window + 16
    traces = plan.step(
        "trace",
        reading.names,
        scope | tracing | reading.model_spec,
        inputs,
        _with_more(sample.reading(1, states), whole.store_bytes(1, 2) / 1e6),
        module=f"{PACKAGE}.trace",
    )

    layers = len(reading.layers)
    sample = replace(whole, rows=min(wanted.rows, whole.rows))
    held = whole.store_bytes(1, 2) + 8 * traced * states * whole.model.width
    needs = sample.probing(COST_PER_LAYER * layers + COST_ONCE, own_process=True)
    return plan.step(
        "geometry",
        reading.names,
        scope | {"depth": whole.model.layers},
        inputs | {"traces": traces},
        _with_more(needs, MB_PER_LAYER * layers + held / 1e6),
        module=f"{PACKAGE}.geometry",
    )


def _with_more(needs: Resources, megabytes: float) -> Resources:
    return replace(needs, mem_mb=needs.mem_mb + int(megabytes), minutes=needs.minutes + 10)


EXPERIMENT = Experiment(
    "geometry",
    _plan,
    tables=[
        *("cka", "embedding", "neighbours", "spectrum", "participation"),
        *("trajectory", "switch", "formation"),
        *("dimension_sweep", "layer_sweep", "gains", "mean_difference", "curvature"),
        *("intrinsic_dimension", "direction_similarity", "phases"),
    ],
)
