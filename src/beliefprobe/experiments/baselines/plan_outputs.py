"""Plans the baselines' jobs that run a model: its outputs, and their semantic entropy."""

from dataclasses import replace
from pathlib import Path

from beliefprobe.config.model import Sampling
from beliefprobe.core.atomic import read_json
from beliefprobe.engine.graph import Resources
from beliefprobe.engine.keys import digest, folder_fingerprint
from beliefprobe.engine.preflight import run_preflight
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.baselines import specs
from beliefprobe.experiments.baselines.settings import BaselinesSettings
from beliefprobe.pipeline.planner import ModelRun, Planner
from beliefprobe.pipeline.workload import LAYERS_HELD, MAX_MINUTES, Workload, grading_resources

NLI_MEMORY_MB = 8000


def has_outputs(settings: BaselinesSettings, model_run: ModelRun) -> bool:
    """Returns whether the model reads this data set's responses for the baselines."""
    has_responses = model_run.settings.generates or model_run.settings.has_response
    return has_responses and (settings.datasets is None or model_run.dataset in settings.datasets)


def sampled_rows(settings: BaselinesSettings, model_run: ModelRun) -> int:
    """Returns the most rows that get semantic entropy, which is 0 where it does not apply."""
    grader = model_run.settings.effective_grader
    # Two programs that mean the same hardly ever read the same.
    can_be_grouped = grader is not None and grader.name != "code"
    if has_outputs(settings, model_run) and model_run.decoding and can_be_grouped:
        return min(settings.sampled, model_run.workload.rows)
    return 0


def paraphrased_rows(settings: BaselinesSettings, model_run: ModelRun) -> int:
    """Returns the most answers that are paraphrased, which is 0 unless they came with the data."""
    if has_outputs(settings, model_run) and model_run.primary == "response_end":
        return min(settings.paraphrased, model_run.workload.rows)
    return 0


def plan_collection(planner: Planner, model_run: ModelRun) -> Artifact:
    """Plans the one job that loads the model."""
    spec = specs.CollectOutputsSpec(
        model=model_run.loading,
        template_kwargs=planner.study.models[model_run.model].chat_template_kwargs,
        raw=model_run.settings.template is not None,
        max_confidence_rows=planner.settings(BaselinesSettings).reread,
        seed=planner.study.seed,
        examples=model_run.examples,
        sampling=_sampling(planner, model_run),
        paraphrasing=_paraphrasing(planner, model_run),
    )
    return planner.plan.add(spec, model_run.names, _collection_resources(spec, model_run.workload))


def plan_entropy(
    planner: Planner, model_run: ModelRun, outputs: Artifact, nli: specs.EntailmentModel | None
) -> Artifact:
    """Plans the grouping of sampled answers. Only free text needs the entailment model."""
    settings, machine = planner.settings(BaselinesSettings), planner.machine
    grader = model_run.settings.effective_grader
    assert grader is not None
    assert model_run.table is not None
    is_free_text = grader.name == "text" or not grader.module
    spec = specs.SemanticEntropySpec(
        grader=grader,
        table=model_run.table,
        nli=nli if is_free_text else None,
        examples=model_run.examples,
        outputs=outputs,
    )
    answers = sampled_rows(settings, model_run) * settings.samples
    resources = grading_resources(machine, grader.name, answers)
    if spec.nli:
        gpus = min(1, machine.gpus)
        threads = 1 if gpus else machine.cores
        resources = Resources(threads, NLI_MEMORY_MB, 2 * resources.minutes, gpus, own_process=True)
    return planner.plan.add(spec, model_run.names, resources)


def fetch_entailment_model(planner: Planner, source: str) -> specs.EntailmentModel:
    """Fetches the model on the submit host, and keeps it at the commit that the first run finds."""
    local = Path(source).expanduser()
    source = str(local) if local.is_dir() else source
    folder = f"resolve/{digest(['nli', source, local.is_dir() and folder_fingerprint(local)])}"
    facts = planner.plan.work / folder / "facts.json"
    if not (facts.exists() and Path(read_json(facts)["folder"]).is_dir()):
        step = f"{__package__}.nli:resolve", {"folder": folder, "source": source}
        run_preflight(planner.plan.work, [step])
    planner.plan.kept.append(folder)
    return specs.EntailmentModel(**read_json(facts))


def _sampling(planner: Planner, model_run: ModelRun) -> specs.SamplingFields | None:
    settings = planner.settings(BaselinesSettings)
    if not (rows := sampled_rows(settings, model_run)):
        return None
    assert model_run.decoding is not None
    # A seed of its own, or a draw could repeat the very answer whose label it is to predict.
    seed, sampling = f"{planner.study.seed}+", Sampling(temperature=settings.temperature)
    return specs.SamplingFields(
        max_rows=rows,
        answers_per_problem=settings.samples,
        decoding=model_run.decoding.model_copy(update={"sampling": sampling, "seed": seed}),
    )


def _paraphrasing(planner: Planner, model_run: ModelRun) -> specs.ParaphraseFields | None:
    settings = planner.settings(BaselinesSettings)
    if not (answers := paraphrased_rows(settings, model_run)):
        return None
    assert model_run.table is not None
    return specs.ParaphraseFields(
        max_answers=answers,
        templates=settings.paraphrases,
        max_rows=settings.rows,
        table=model_run.table,
        probed=model_run.probed_by(planner.widest_probe(model_run.model)),
    )


def _collection_resources(spec: specs.CollectOutputsSpec, workload: Workload) -> Resources:
    unsharded = replace(workload, wanted_shards=1)
    paraphrases = sampling_minutes = 0
    if spec.paraphrasing:
        paraphrases = spec.paraphrasing.max_answers * len(spec.paraphrasing.templates)
    if spec.sampling:
        sampled = replace(unsharded, rows=spec.sampling.max_rows)
        sampling_minutes = sampled.generating(spec.sampling.answers_per_problem).minutes
    texts = min(spec.max_confidence_rows, workload.rows) + paraphrases
    tokens = workload.given_tokens * texts // workload.rows
    forward_passes = replace(unsharded, rows=texts, given_tokens=tokens).extracting(1, 1)
    states_mb = replace(workload, rows=paraphrases).store_bytes(LAYERS_HELD, 1) / 1e6
    resources = forward_passes.plus(states_mb, sampling_minutes)
    return replace(resources, minutes=min(MAX_MINUTES, resources.minutes))
