"""Plans one model's run on one data set: answers, grades, examples and activations."""

from dataclasses import replace

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.config.study import BaseStudy
from beliefprobe.core.errors import InputError
from beliefprobe.core.positions import ALWAYS_READ, POSITIONS, SCORED
from beliefprobe.engine.graph import Resources
from beliefprobe.engine.spec import Artifact
from beliefprobe.pipeline import specs
from beliefprobe.pipeline.planner import ModelRun, Planner
from beliefprobe.pipeline.workload import CHARACTERS_PER_TOKEN, Workload, grading_resources


def plan_model_runs(planner: Planner, model: str) -> list[ModelRun]:
    """Plans the model's run on every data set, in the config's order."""
    datasets = planner.study.datasets
    plain = {
        name: _plan_run(planner, model, name)
        for name, settings in datasets.items()
        if not settings.combine
    }
    return [
        _plan_combined(planner, name, [plain[member] for member in settings.combine])
        if settings.combine
        else plain[name]
        for name, settings in datasets.items()
    ]


def _plan_run(planner: Planner, model: str, dataset: str) -> ModelRun:
    plan, study, names = planner.plan, planner.study, [model, dataset]
    settings, workload = study.datasets[dataset], _workload(planner, model, dataset)
    loading = specs.ModelFields(
        identity=workload.model.identity,
        dtype=workload.dtype,
        fast_path=study.models[model].fast_path,
    )
    layers, positions = _stored_layers(planner, model), _stored_positions(study, settings)
    table = Artifact(planner.facts.datasets[dataset].table, work=plan.work)
    tokens = prompts = _plan_prompts(planner, model, dataset, positions)

    decoding = _decoding(planner, model, settings, workload) if settings.generates else None
    if decoding:
        generate = specs.GenerateSpec(model=loading, decoding=decoding, prompts=prompts)
        answers = plan.add(generate, names, workload.generating(), workload.shard_names)
        tokens = plan.add(specs.TokensSpec(prompts=prompts, answers=answers), names)

    grades = None
    if grader := settings.effective_grader:
        resources = grading_resources(planner.machine, grader.name, workload.rows)
        grade = specs.GradeSpec(grader=grader, table=table, tokens=tokens)
        grades = plan.add(grade, names, resources)
    examples = plan.add(_examples_spec(planner, dataset, table, tokens, grades), names)

    extract = specs.ExtractSpec(model=loading, layers=layers, positions=positions, tokens=tokens)
    resources = workload.extracting(len(layers), len(positions))
    extracted = plan.add(extract, names, resources, workload.shard_names)
    return ModelRun(
        model=model,
        dataset=dataset,
        settings=settings,
        workload=workload,
        primary=_primary_position(settings),
        generates=settings.generates,
        layers=layers,
        positions=positions,
        examples=examples,
        store=plan.add(specs.StoreSpec(extracted=extracted), names),
        prompts=prompts,
        table=table,
        loading=loading,
        decoding=decoding,
    )


def _plan_combined(planner: Planner, dataset: str, members: list[ModelRun]) -> ModelRun:
    first, settings = members[0], planner.study.datasets[dataset]
    if scored := [member.dataset for member in members if member.settings.scored]:
        raise InputError(
            f"datasets.{dataset}.combine: '{scored[0]}' has scores, and only labelled sets can be "
            "combined. To read several scored files as one, list them under `path`."
        )
    names = [first.model, dataset]
    examples = specs.CombineExamplesSpec(
        seed=planner.study.seed,
        curate=settings.curate,
        primary=first.primary,
        members=[(member.dataset, member.examples) for member in members],
    )
    positions = [
        name for name in first.positions if all(name in member.positions for member in members)
    ]
    block_mb = first.workload.extracting(len(first.layers), len(positions)).mem_mb
    combine = specs.CombineSpec(stores=[member.store for member in members])
    return replace(
        first,
        dataset=dataset,
        settings=settings,
        workload=replace(first.workload, rows=sum(member.workload.rows for member in members)),
        generates=all(member.generates for member in members),
        positions=positions,
        examples=planner.plan.add(examples, names),
        store=planner.plan.add(combine, names, Resources(mem_mb=block_mb, minutes=60)),
        prompts=None,
        table=None,
        decoding=None,
    )


def _workload(planner: Planner, model: str, dataset: str) -> Workload:
    settings, data = planner.study.datasets[dataset], planner.facts.datasets[dataset]
    model_settings, facts = planner.study.models[model], planner.facts.models[model]
    limits = filter(None, [settings.max_new_tokens, model_settings.max_new_tokens])
    new_tokens = max(limits, default=settings.default_max_new_tokens) if settings.generates else 0
    return Workload(
        planner.machine,
        facts,
        facts.dtype(model_settings),
        rows=data.rows * settings.samples,
        given_tokens=data.characters * settings.samples // CHARACTERS_PER_TOKEN,
        new_tokens=new_tokens,
        wanted_shards=planner.study.shards,
    )


def _plan_prompts(planner: Planner, model: str, dataset: str, positions: list[str]) -> Artifact:
    """Adds a stage with no job, since prompts are tokenised before any job starts."""
    settings, facts = planner.study.datasets[dataset], planner.facts.models[model]
    spec = specs.PromptsSpec(
        model_identity=facts.identity,
        context=facts.context,
        template_kwargs=planner.study.models[model].chat_template_kwargs,
        generates=settings.generates,
        with_eos=settings.has_response and "response_eos" in positions,
        samples=settings.samples,
        too_long=settings.too_long,
        texts=Artifact(planner.facts.datasets[dataset].texts, work=planner.plan.work),
    )
    return planner.plan.add(spec, [model, dataset], parts=[])


def _decoding(
    planner: Planner, model: str, settings: DatasetSettings, workload: Workload
) -> specs.DecodingFields:
    sampling = planner.study.models[model].sampling
    return specs.DecodingFields(
        max_new_tokens=workload.new_tokens,
        stop=settings.stop,
        raw=settings.template is not None,
        sampling=sampling,
        seed=str(planner.study.seed) if sampling else None,
    )


def _examples_spec(
    planner: Planner, dataset: str, table: Artifact, tokens: Artifact, grades: Artifact | None
) -> specs.JoinSpec:
    settings = planner.study.datasets[dataset]
    joined = specs.JoinSpec(
        seed=planner.study.seed,
        table=table,
        tokens=tokens,
        grades=grades,
        cut_off=settings.cut_off,
        typed_labels=planner.facts.typed_labels.get(dataset, {}),
    )
    if settings.scored:
        return specs.ScoredExamplesSpec(**dict(joined))
    primary = _primary_position(settings)
    return specs.ExamplesSpec(**dict(joined), curate=settings.curate, primary=primary)


def _primary_position(settings: DatasetSettings) -> str:
    if settings.scored:
        return SCORED
    return "response_end" if settings.has_response else "prompt_end"


def _stored_layers(planner: Planner, model: str) -> list[int]:
    choosers = [None, *planner.study.probes]
    return sorted({layer for probe in choosers for layer in planner.probe_layers(model, probe)})


def _stored_positions(study: BaseStudy, settings: DatasetSettings) -> list[str]:
    default = ["all"] if settings.generates else []
    wanted = {*ALWAYS_READ, *(default if study.positions is None else study.positions)}
    for probe in study.probes.values():
        wanted |= set(probe.positions or ()) - {"all"}
    if "all" in wanted:
        wanted |= POSITIONS.keys() - {SCORED}
    if settings.scored:
        wanted.add(SCORED)
    return [name for name in POSITIONS if name in wanted]
