"""Plans the probes, their selection and their controls for one model on one data set."""

from dataclasses import replace
from math import prod

from beliefprobe.config.layers import spread_evenly
from beliefprobe.config.probe import full_grid, kind_of
from beliefprobe.engine.spec import Artifact
from beliefprobe.pipeline.planner import ModelRun, Planner
from beliefprobe.pipeline.specs import ControlsSpec, ProbeSpec, SelectSpec

FITS_PER_SETTING = 15
SHUFFLED_LAYERS = 4
# The bag of words' sparse matrices, with the copies that a fit makes.
WORD_COUNT_BYTES_PER_TOKEN = 400
# In Gram matrices: a linear probe's whole grid, and one setting of any other probe.
LINEAR_COST, UNKNOWN_COST = 3, 8
COST_PER_SETTING = {"svc": 0.3, "xgboost": 3.0, "mlp": 3.0}
SUBSETS = 2


def with_probes(planner: Planner, model_run: ModelRun) -> ModelRun:
    """Plans the probes and controls of a run on labelled data, and adds them to it."""
    fits, selections = {}, {}
    for name in planner.study.probes:
        fits[name], selections[name] = _plan_probe(planner, model_run, name)
    controls = _plan_controls(planner, model_run)
    return replace(model_run, fits=fits, selections=selections, controls=controls)


def _plan_probe(planner: Planner, model_run: ModelRun, name: str) -> tuple[Artifact, Artifact]:
    settings = planner.study.probes[name]
    kind, grid = kind_of(name, settings), full_grid(name, settings)
    wanted = {model_run.primary, *(settings.positions or ["all" if kind.linear else "primary"])}
    positions = [place for place in model_run.positions if place in wanted or "all" in wanted]
    layers, names = planner.probe_layers(model_run.model, name), [*model_run.names, name]
    probe = ProbeSpec(
        probe_module=kind.module,
        estimator=settings.estimator,
        grid=list(grid.items()),
        positions=positions,
        primary=model_run.primary,
        cut_off_both_ways=kind.linear,
        gpu=settings.gpu,
        seed=planner.study.seed,
        examples=model_run.examples,
        store=model_run.store,
    )
    grid_size = prod(map(len, grid.values()))
    cost = LINEAR_COST if kind.linear else COST_PER_SETTING.get(name, UNKNOWN_COST) * grid_size
    fits_needed = SUBSETS * len(positions) * FITS_PER_SETTING * cost
    resources = model_run.workload.probing(fits_needed, kind.own_process, settings.gpu, len(layers))
    fits = planner.plan.add(probe, names, resources, map(str, layers))
    select = SelectSpec(
        probe=name,
        layers=layers,
        grid=probe.grid,
        primary=model_run.primary,
        examples=model_run.examples,
        fits=fits,
    )
    return fits, planner.plan.add(select, names)


def _plan_controls(planner: Planner, model_run: ModelRun) -> Artifact:
    spec = ControlsSpec(
        layers=spread_evenly(planner.probe_layers(model_run.model), SHUFFLED_LAYERS),
        primary=model_run.primary,
        seed=planner.study.seed,
        examples=model_run.examples,
        store=model_run.store,
    )
    workload = model_run.workload
    words_mb = workload.given_tokens * WORD_COUNT_BYTES_PER_TOKEN // 10**6
    resources = workload.probing(20 * SHUFFLED_LAYERS * FITS_PER_SETTING)
    return planner.plan.add(spec, model_run.names, resources.plus(mem_mb=words_mb))
