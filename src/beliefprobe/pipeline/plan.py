"""Plans one model's reading of one data set: answers, grades, examples and activations."""

from dataclasses import dataclass, replace
from typing import Any

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.config.layers import choose_layers
from beliefprobe.config.study import Study
from beliefprobe.core.blocks import shard_name
from beliefprobe.core.errors import InputError
from beliefprobe.core.positions import ALWAYS_READ, POSITIONS, SCORED
from beliefprobe.engine.graph import Artifact, Plan, Resources
from beliefprobe.engine.machine import Machine
from beliefprobe.pipeline.facts import Facts
from beliefprobe.pipeline.model_facts import ModelFacts
from beliefprobe.pipeline.workload import CHARACTERS_PER_TOKEN, Workload


@dataclass(frozen=True)
class ModelRun:
    """What later stages need to know of one model on one data set."""

    model: str
    dataset: str
    settings: DatasetSettings
    workload: Workload
    primary: str
    generates: bool
    layers: list[int]
    """All that are stored."""
    positions: list[str]
    examples: Artifact
    store: Artifact
    prompts: str | None
    """The stage of tokenised prompts. Like `table`, None for a combined data set."""
    table: Artifact | None
    model_spec: dict[str, Any]
    """The settings by which a job loads the model."""
    decoding: dict[str, Any]
    """Those and the settings by which it answers; empty unless it does."""

    @property
    def names(self) -> list[str]:
        return [self.model, self.dataset]


@dataclass(frozen=True)
class Planner:
    plan: Plan
    study: Study
    facts: Facts
    machine: Machine

    def probe_layers(self, model: str, probe: str | None = None) -> list[int]:
        """The probe's own layers if it has any, or else the study's."""
        own = probe and self.study.probes[probe].layers
        key = f"probes.{probe}.layers" if own else "layers"
        return choose_layers(own or self.study.layers, self.facts.models[model].layers, key, model)


def plan_model_run(planner: Planner, model: str, dataset: str) -> ModelRun:
    plan, study, names = planner.plan, planner.study, [model, dataset]
    settings, data = study.datasets[dataset], planner.facts.datasets[dataset]
    model_settings, facts = study.models[model], planner.facts.models[model]
    limits = filter(None, [settings.max_new_tokens, model_settings.max_new_tokens])
    new_tokens = max(limits, default=settings.default_max_new_tokens) if settings.generates else 0
    workload = Workload(
        planner.machine,
        facts,
        facts.dtype(model_settings),
        rows=data.rows * settings.samples,
        given_tokens=data.characters * settings.samples // CHARACTERS_PER_TOKEN,
        new_tokens=new_tokens,
        wanted_shards=study.shards,
    )
    shards = [shard_name(index, workload.shards) for index in range(workload.shards)]
    model_spec = {
        "model": facts.identity,
        "dtype": workload.dtype,
        "fast_path": model_settings.fast_path,
    }
    layers, positions = _stored_layers(planner, model), _stored_positions(study, settings)
    table = Artifact(data.table)

    prompting = _prompting(facts, settings, positions) | {
        "template_kwargs": model_settings.chat_template_kwargs
    }
    prompts = plan.stage("prompts", "pipeline.prompts", prompting, {"texts": Artifact(data.texts)})
    tokens = Artifact(prompts)
    decoding = {}
    if settings.generates:
        sampling = model_settings.sampling
        decoding = model_spec | {
            "max_new_tokens": new_tokens,
            "stop": settings.stop,
            "raw": settings.template is not None,
            "sampling": sampling and sampling.model_dump() | {"seed": study.seed},
        }
        shared = {"prompts": tokens}
        answers = plan.step("generate", names, decoding, shared, workload.generating(), shards)
        tokens = plan.step("tokens", names, inputs=shared | {"answers": answers})

    grades = None
    if grader := settings.effective_grader:
        grades = plan.step(
            "grade",
            names,
            {"grader": grader.model_dump(mode="json")},
            {"table": table, "tokens": tokens},
            grading_resources(planner.machine, grader.name, workload.rows),
            also=[grader.module],
            scripts=[None if grader.module else grader.name],
        )
    primary = "response_end" if settings.has_response else "prompt_end"
    module = None
    if settings.scored:
        primary, module = SCORED, "pipeline.scored_examples"
    labelling = _labelling(study, settings, primary) | {"cut_off": settings.cut_off}
    if typed := planner.facts.typed_labels.get(dataset):
        labelling["typed_labels"] = typed
    joined = {"table": table, "tokens": tokens, "grades": grades}
    examples = plan.step("examples", names, labelling, joined, module=module)

    capturing = model_spec | {"layers": layers, "positions": positions}
    needs = workload.reading(len(layers), len(positions))
    extracted = plan.step("extract", names, capturing, {"tokens": tokens}, needs, shards)
    store = plan.step("store", names, inputs={"extracted": extracted})
    return ModelRun(
        model=model,
        dataset=dataset,
        settings=settings,
        workload=workload,
        primary=primary,
        generates=settings.generates,
        layers=layers,
        positions=positions,
        examples=examples,
        store=store,
        prompts=prompts,
        table=table,
        model_spec=model_spec,
        decoding=decoding,
    )


def plan_pool(planner: Planner, dataset: str, members: list[ModelRun]) -> ModelRun:
    first, settings = members[0], planner.study.datasets[dataset]
    if scored := [member.dataset for member in members if member.settings.scored]:
        raise InputError(
            f"datasets.{dataset}.combine: '{scored[0]}' has scores, and only labelled sets can be "
            "combined. To read several scored files as one, list them under `path`."
        )
    names = [first.model, dataset]
    labelling = _labelling(planner.study, settings, first.primary) | {"members": settings.combine}
    inputs = {"members": [member.examples for member in members]}
    examples = planner.plan.step("examples", names, labelling, inputs)
    workload = replace(first.workload, rows=sum(member.workload.rows for member in members))
    positions = [name for name in first.positions if all(name in m.positions for m in members)]
    block_mb = first.workload.reading(len(first.layers), len(positions)).mem_mb
    stores = {"stores": [member.store for member in members]}
    store = planner.plan.step(
        "combine", names, None, stores, Resources(mem_mb=block_mb, minutes=60)
    )
    return replace(
        first,
        dataset=dataset,
        settings=settings,
        workload=workload,
        generates=all(member.generates for member in members),
        positions=positions,
        examples=examples,
        store=store,
        prompts=None,
        table=None,
        decoding={},
    )


def grading_resources(machine: Machine, grader: str, rows: int) -> Resources:
    threads = machine.cores if grader == "code" else 1
    return Resources(threads, 2000 + 1500 * threads, 10 + rows // 20, own_process=True)


def _prompting(
    facts: ModelFacts, settings: DatasetSettings, positions: list[str]
) -> dict[str, Any]:
    return {
        "model": facts.identity,
        "context": facts.context,
        "generates": settings.generates,
        "with_eos": settings.has_response and "response_eos" in positions,
        "samples": settings.samples,
        "too_long": settings.too_long,
    }


def _labelling(study: Study, settings: DatasetSettings, primary: str) -> dict[str, Any]:
    return {"seed": study.seed, "curate": settings.curate, "primary": primary}


def _stored_layers(planner: Planner, model: str) -> list[int]:
    choosers = [None, *planner.study.probes]
    return sorted({layer for probe in choosers for layer in planner.probe_layers(model, probe)})


def _stored_positions(study: Study, settings: DatasetSettings) -> list[str]:
    default = ["all"] if settings.generates else []
    wanted = {*ALWAYS_READ, *(default if study.positions is None else study.positions)}
    for probe in study.probes.values():
        wanted |= set(probe.positions or ()) - {"all"}
    if "all" in wanted:
        wanted |= POSITIONS.keys() - {SCORED}
    if settings.scored:
        wanted.add(SCORED)
    return [name for name in POSITIONS if name in wanted]
