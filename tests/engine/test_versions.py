"""Holds the output of each stage that is keyed by a version, and not by its code.

If a change is meant to alter results, raise the module's `RESULTS_VERSION`, and then
record the new output: `PYTHONPATH=tests/support python tests/engine/test_versions.py`.
"""

import contextlib
import importlib
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.numpy import load_file, save_file
from studies import CONFIG, Study, claims, preflight_in_this_process

from beliefprobe.core.store import NAME, Store
from beliefprobe.engine.job import Job, load_spec
from beliefprobe.engine.keys import results_versions
from beliefprobe.engine.machine import Machine
from beliefprobe.lm.likelihood import confidences
from beliefprobe.lm.self_check import SelfCheck
from beliefprobe.lm.tokens import Encoder, load_tokenizer
from beliefprobe.pipeline.job_model import load_job_model
from beliefprobe.pipeline.layouts import FILE, layout_of
from beliefprobe.study.config import read_study
from beliefprobe.study.plan import plan_study
from beliefprobe.study.start import prepare

VERSIONS = results_versions()
RECORDED = Path(__file__).with_name("versioned_outputs.json")
# Far above the rounding by which machines differ, and far below any change of method.
TOLERANCE = 2e-3
SUMS = {"path": "sums.csv", "grader": "number", "max_new_tokens": 8}
STUDY = {
    "models": {
        "greedy": {"source": "model", "dtype": "float32"},
        "sampled": {"source": "model", "dtype": "float32", "sampling": {"top_k": 5}},
    },
    "datasets": {
        "sums": SUMS | {"columns": {"prompt": "question", "reference": "sum"}},
        "claims": CONFIG["datasets"]["claims"] | {"system": "Be brief."},
        "plain": CONFIG["datasets"]["claims"] | {"template": "Q: {prompt} A:"},
        "both": {"combine": ["claims", "plain"]},
        "tone": {"path": "tone.csv", "columns": {"prompt": "text", "score": "tone"}},
    },
    "layers": [0, 2],
    "positions": ["all"],
    "probes": {"logistic": None},
    "experiments": ["steering", "finetune"],
    "finetune": {"epochs": 2, "layer": 2, "validation": 0, "learning_rate": 0.003},
}


def numbers(*shape, seed=0):
    """NumPy promises that this generator's stream never changes."""
    return np.random.RandomState(seed).normal(size=shape).astype(np.float32)


def write_study(folder):
    Study.create(folder)
    weights = load_file(file := folder / "model/model.safetensors")
    for seed, (name, values) in enumerate(sorted(weights.items())):
        weights[name] = 0.3 * numbers(*values.shape, seed=seed) + (values.ndim == 1)
    save_file(weights, file, {"format": "pt"})
    rows = claims(8).head(4).assign(is_true=[0, 1, 0, 1], answer=["No.", "Yes", "a </s> b", "1 2"])
    rows.assign(question=["Is 1 odd?", "And 22?", "Why <turn>?", "Count."]).to_csv(
        folder / "claims.csv", index=False
    )
    sums = {"question": [f"{n} + {n * n}?" for n in range(4)], "sum": [0, 2, 6, 12]}
    pd.DataFrame(sums).to_csv(folder / "sums.csv", index=False)
    texts = [f"{'ab' * (n % 5)}{n}{'!' * (n % 7)}" for n in range(40)]
    pd.DataFrame({"text": texts, "tone": np.arange(40) % 7}).to_csv(
        folder / "tone.csv", index=False
    )


def write_arms(folder):
    """An arm that adds a vector and one that projects it out, in place of fitted ones."""
    folder.mkdir(parents=True, exist_ok=True)
    trials = pd.DataFrame({"example": [0, 1, 2, 3], "fold": 0, "arm": [0, 1, 0, 1]})
    trials.to_parquet(folder / "trials.parquet")
    pd.DataFrame({"tokens": ["all", "generated"]}).to_parquet(folder / "arms.parquet")
    vector = numbers(32) / np.linalg.norm(numbers(32))
    np.savez(
        folder / "fold0.npz",
        layers=[0, 2],
        vectors=[vector, vector],
        readers=[0 * vector, -vector],
        gains=[8.0, 0.0],
        weights=0.01 * numbers(2, 32),
        biases=[0.0, 0.1],
    )


def write_ridge(folder):
    folder.mkdir(parents=True, exist_ok=True)
    fit = {"method": "ridge", "split": "all", "layer": 2, "inner_mse": 1.0, "penalty": 10.0}
    pd.DataFrame([fit]).to_parquet(folder / "fits.parquet")


def outputs(folder):
    write_study(folder)
    with contextlib.chdir(folder), preflight_in_this_process():
        study = plan_study(read_study(STUDY), Machine())
        prepare(study)
    plan = study.plan

    def job_of(rule, dataset, model="greedy", part=None):
        task = next(
            task
            for marker, task in plan.tasks.items()
            if task.rule == rule
            and f"/jobs/{model}/{dataset}" in marker
            and part in (None, task.part)
        )
        return Job(folder / plan.work, task.stage, task.part)

    def spec_of(*names, **options):
        job = job_of(*names, **options)
        return load_spec(job.work, job.stage)

    def run(rules, *names, **options):
        for rule in rules.split():
            job, spec = job_of(rule, *names, **options), spec_of(rule, *names, **options)
            importlib.import_module(spec.module()).run(job, spec)
        return job.folder

    def table(path):
        return json.loads(pd.read_parquet(path).to_json(orient="values"))

    def layouts(stage):
        return [" ".join(map(str, row)) for row in table(stage / FILE)]

    def states(stage):
        store = Store(stage / NAME)
        return {
            name: (np.asarray(store.array(name)) @ numbers(32) / 32).ravel().tolist()
            for name in store.positions
        }

    answers = {
        model: layouts(run("generate tokens", "sums", model)) for model in ("greedy", "sampled")
    }
    stores = {name: states(run("extract store", name)) for name in ("sums", "claims", "plain")}
    prompts = {name: spec_of("extract", name).tokens for name in ("claims", "plain")}

    write_arms(spec_of("steer", "sums").arms.folder)
    steered = [
        row for path in sorted(run("steer", "sums").glob("*.parquet")) for row in table(path)
    ]

    run("extract store scored_examples", "tone")
    write_ridge(spec_of("lora", "tone", part="all").ridge.folder)
    curve = pd.read_parquet(run("lora", "tone", part="all") / "curve.all.parquet")

    lm = load_job_model(job_of("extract", "claims"), spec_of("extract", "claims").model)
    check = SelfCheck.of(Encoder(load_tokenizer(folder / "model"), {}), False)
    texts = list(map(layout_of, pd.read_parquet(prompts["claims"] / FILE).to_dict("records")))
    confidence = dict(confidences(lm, texts, check))
    return {
        "pipeline.prompts": {name: layouts(stage) for name, stage in prompts.items()},
        "pipeline.generate": answers,
        "pipeline.tokens": answers["greedy"],
        "pipeline.extract": stores,
        "pipeline.store": stores["plain"],
        "pipeline.combine": states(run("combine", "both")),
        "experiments.steering.steer": steered,
        "experiments.finetune.lora": curve.train_mse.tolist(),
        "lm": [list(map(float, vars(confidence[row]).values())) for row in range(len(texts))],
    }


def leaves(value, place=""):
    if not isinstance(value, dict | list):
        return {place: value}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, member in members for k, v in leaves(member, f"{place}/{key}").items()}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    with torch.random.fork_rng():
        return outputs(tmp_path_factory.mktemp("versions"))


@pytest.mark.parametrize("name", VERSIONS)
def test_a_stage_gives_the_output_that_was_recorded_for_its_version(name, found):
    recorded = json.loads(RECORDED.read_text())[name]
    assert recorded["version"] == VERSIONS[name], "Record the new version's output."
    wanted = {
        place: pytest.approx(value, TOLERANCE, TOLERANCE, True) if type(value) is float else value
        for place, value in leaves(recorded["output"]).items()
    }
    assert leaves(found[name]) == wanted, "The results have changed, so raise the version."


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        text = json.dumps(outputs(Path(scratch)))
    rounded = json.loads(text, parse_float=lambda number: round(float(number), 5))
    entries = {name: {"version": VERSIONS[name], "output": rounded[name]} for name in VERSIONS}
    lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items()]
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
