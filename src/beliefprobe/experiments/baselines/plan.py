"""Plans the baselines of each model on each data set: one job on the model, and one on arrays."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from beliefprobe.config.model import Sampling
from beliefprobe.core.atomic import read_json
from beliefprobe.core.errors import InputError, suggest
from beliefprobe.engine.graph import Artifact, Resources
from beliefprobe.engine.keys import digest, folder_fingerprint
from beliefprobe.engine.preflight import run_preflight
from beliefprobe.experiments.baselines.sae_checkpoint import describe_sae
from beliefprobe.experiments.steering.plan_interventions import check_dataset
from beliefprobe.pipeline.experiment import Experiment, Probed, Source
from beliefprobe.pipeline.plan import ModelRun, Planner, grading_resources
from beliefprobe.pipeline.plan_probed_data import LAYERS_HELD, readout_inputs, readout_needs
from beliefprobe.pipeline.workload import MAX_MINUTES

PACKAGE = "experiments.baselines"
# In Gram matrices.
MEASURING, ENCODING = 200, 200
# Weights as they were saved and in float32, beside the features.
SAE_COPIES = 4


def _plan(planner: Planner, probed: list[Probed]) -> list[Source]:
    _check_names(planner, [reading for reading, _ in probed])
    own, nli = planner.study.baselines, _entailment_model(planner)
    rereads: dict[tuple[str, str], Artifact] = {}
    meanings: dict[tuple[str, str], Artifact] = {}
    for reading, probing in probed:
        if _is_reread(planner, reading):
            names = reading.model, reading.dataset
            rereads[names] = _reread(planner, (reading, probing))
            if _sampled(planner, reading):
                meanings[names] = _meanings(planner, reading, rereads[names], nli)
    sources = []
    for reading, probing in probed:
        owner = {"model": reading.model, "dataset": reading.dataset}
        scope = {"rows": own.rows, "primary": reading.primary, "seed": planner.study.seed}
        paraphrased = _is_reread(planner, reading) and _paraphrased(planner, reading)
        settings = scope | own.model_dump(include={"labels", "draws"})
        settings["paraphrases"] = own.paraphrases if paraphrased else []
        outputs = {"rereads": _of(reading, rereads), "meanings": _of(reading, meanings)}
        measured = planner.plan.step(
            "baselines",
            reading.names,
            settings,
            readout_inputs(planner, (reading, probing)) | outputs,
            readout_needs([reading], own.rows, MEASURING),
            module=f"{PACKAGE}.baselines",
        )
        sources.append((owner, measured))
        if reading.model in own.sae:
            sources.append((owner, _sae(planner, reading, scope)))
    return sources


def _check_names(planner: Planner, readings: list[ModelRun]) -> None:
    own, models = planner.study.baselines, planner.study.models
    for name in own.datasets or ():
        check_dataset(planner, name, "baselines.datasets", must_generate=False)
        settings = planner.study.datasets[name]
        if not (settings.generates or settings.has_response):
            raise InputError(f"baselines.datasets: '{name}' has no responses of its own to read.")
    for model in own.sae:
        if model not in models:
            raise InputError(f"baselines.sae: unknown model '{model}'. {suggest(model, models)}")
        if not readings:
            raise InputError(f"baselines.sae: the check needs {EXPERIMENT.needs}.")
    if own.nli and not any(_is_reread(planner, r) and _sampled(planner, r) for r in readings):
        raise InputError(
            "baselines.nli: it serves semantic entropy, which no data set gets. That needs one "
            "that the model answers itself, in `baselines.datasets`, and `sampled` above 0."
        )


def _is_reread(planner: Planner, reading: ModelRun) -> bool:
    wanted = planner.study.baselines.datasets
    has_responses = reading.settings.generates or reading.settings.has_response
    return has_responses and (wanted is None or reading.dataset in wanted)


def _sampled(planner: Planner, reading: ModelRun) -> int:
    grader = reading.settings.effective_grader
    # Two programs that mean the same hardly ever read the same.
    applies = reading.decoding and grader and grader.name != "code"
    return min(planner.study.baselines.sampled, reading.workload.rows) if applies else 0


def _paraphrased(planner: Planner, reading: ModelRun) -> int:
    applies = reading.primary == "response_end"
    return min(planner.study.baselines.paraphrased, reading.workload.rows) if applies else 0


def _of(reading: ModelRun, products: dict[tuple[str, str], Artifact]) -> dict[str, Artifact]:
    """By what starts their rows' ids: a combined data set takes over its members' results."""
    members = {f"{name}/": name for name in reading.settings.combine or ()} or {"": reading.dataset}
    found = {start: products.get((reading.model, name)) for start, name in members.items()}
    return {start: product for start, product in found.items() if product}


def _reread(planner: Planner, probed: Probed) -> Artifact:
    reading, study, own = probed[0], planner.study, planner.study.baselines
    sampled, paraphrased = _sampled(planner, reading), _paraphrased(planner, reading)
    settings = reading.model_spec | {
        "template_kwargs": study.models[reading.model].chat_template_kwargs,
        "raw": reading.settings.template is not None,
        "reread": own.reread,
        "sampled": sampled,
        "paraphrased": paraphrased,
        "seed": study.seed,
    }
    inputs: dict[str, Any] = {"examples": reading.examples}
    if sampled:
        # A seed of its own, or a draw could repeat the very answer whose label it is to predict.
        drawing = Sampling(temperature=own.temperature).model_dump() | {"seed": f"{study.seed}+"}
        settings |= reading.decoding | {"sampling": drawing, "samples": own.samples}
    if paraphrased:
        settings |= {"paraphrases": own.paraphrases, "rows": own.rows}
        inputs = readout_inputs(planner, probed) | {"table": reading.table}

    whole = replace(reading.workload, wanted_shards=1)
    reworded = paraphrased * len(own.paraphrases)
    texts = min(own.reread, whole.rows) + reworded
    read = replace(whole, rows=texts, given_tokens=whole.given_tokens * texts // whole.rows)
    needs = read.reading(1, 1)
    drawing_minutes = replace(whole, rows=sampled).generating(own.samples).minutes if sampled else 0
    needs = replace(
        needs,
        mem_mb=needs.mem_mb + 4 * reworded * LAYERS_HELD * whole.model.width // 10**6,
        minutes=min(MAX_MINUTES, needs.minutes + drawing_minutes),
    )
    module = f"{PACKAGE}.reread"
    return planner.plan.step("reread", reading.names, settings, inputs, needs, module=module)


def _meanings(
    planner: Planner, reading: ModelRun, reread: Artifact, nli: dict[str, Any] | None
) -> Artifact:
    grader = reading.settings.effective_grader
    assert grader is not None
    nli = nli if grader.name == "text" or not grader.module else None
    answers = _sampled(planner, reading) * planner.study.baselines.samples
    needs = grading_resources(planner.machine, grader.name, answers)
    if nli:
        gpus = min(1, planner.machine.gpus)
        needs = Resources(1 if gpus else planner.machine.cores, 8000, 2 * needs.minutes, gpus, True)
    return planner.plan.step(
        "meanings",
        reading.names,
        {"grader": grader.model_dump(mode="json"), "nli": nli},
        {"table": reading.table, "examples": reading.examples, "reread": reread},
        needs,
        module=f"{PACKAGE}.semantic_entropy",
        also=[grader.module],
        scripts=[None if grader.module else grader.name],
    )


def _entailment_model(planner: Planner) -> dict[str, Any] | None:
    """Fetched here, on the submit host, and kept at the commit that the first run finds."""
    if not (source := planner.study.baselines.nli):
        return None
    local = Path(source).expanduser()
    source = str(local) if local.is_dir() else source
    folder = f"resolve/{digest(['nli', source, local.is_dir() and folder_fingerprint(local)])}"
    facts = planner.plan.work / folder / "facts.json"
    if not (facts.exists() and Path(read_json(facts)["folder"]).is_dir()):
        errand = f"beliefprobe.{PACKAGE}.nli:resolve", {"folder": folder, "source": source}
        run_preflight(planner.plan.work, [errand])
    planner.plan.kept.append(folder)
    return read_json(facts)


def _sae(planner: Planner, reading: ModelRun, scope: dict[str, Any]) -> Artifact:
    given, facts = planner.study.baselines.sae[reading.model], reading.workload.model
    about = describe_sae(given, reading.model, facts, reading.layers)
    needs = readout_needs([reading], scope["rows"], ENCODING)
    weights_mb = SAE_COPIES * Path(about["file"]).stat().st_size // 10**6
    return planner.plan.step(
        "sae",
        reading.names,
        scope | {"sae": about},
        {"examples": reading.examples, "store": reading.store},
        replace(needs, mem_mb=needs.mem_mb + weights_mb, own_process=True),
        module=f"{PACKAGE}.sae",
    )


EXPERIMENT = Experiment(
    "baselines", _plan, tables=["summary", "baselines", "few_labels", "paraphrases", "sae"]
)
