"""Both experiments from a config to the report, on two tiny models."""

import os

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from pages import answered_in
from saelens import write_sae
from sklearn.metrics import roc_auc_score
from studies import CONFIG, Study, claims

from beliefprobe.core.errors import InputError
from beliefprobe.engine.machine import Machine
from beliefprobe.pipeline.subsets import sample_rows
from beliefprobe.study.config import read_study
from beliefprobe.study.plan import plan_study

CLAIMS, SUMS = CONFIG["datasets"]["claims"], CONFIG["datasets"]["sums"]
# Equal models and equal texts share their jobs on the model, which keeps the run short.
BASE = CONFIG | {
    "models": dict.fromkeys(["tiny", "twin"], CONFIG["models"]["tiny"]),
    "datasets": {
        "claims": CLAIMS,
        "few": CLAIMS | {"path": "few.csv"},
        "sums": SUMS | {"max_new_tokens": 40},
    },
    "probes": {"centroid": {"k": 2, "positions": "primary"}},
    "layers": [2],
    "experiments": ["baselines", "transfer"],
    "baselines": {
        "datasets": ["claims", "sums"],
        "reread": 100,
        "samples": 2,
        "paraphrased": 60,
        "labels": [25],
        "draws": 2,
    },
    "transfer": {"given": {"sums": "claims"}},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("baselines"), **BASE)
    rows = claims()
    rows.assign(is_true=rows.is_true[:16]).to_csv(study.folder / "few.csv", index=False)
    study.run("--cores", "1")
    return study


@pytest.fixture
def replan(study, monkeypatch):
    monkeypatch.chdir(study.folder)
    return lambda **changes: plan_study(read_study(BASE | changes), Machine()).plan


def table(study, name):
    return study.table(name).query("model == 'tiny'")


def jobs(plan, rule):
    return {name.partition("/jobs/")[2][:-5] for name, t in plan.tasks.items() if t.rule == rule}


def test_the_summary_has_the_output_baselines_and_samples_only_own_answers(study):
    summary = table(study, "summary").query("subset == 'all'").set_index(["dataset", "method"])
    one_pass = {"p_true", "token_entropy", "log_likelihood"}
    assert set(summary.loc["claims"].index) >= one_pass | {"centroid", "length"}
    assert set(summary.loc["sums"].index) >= one_pass | {"semantic_entropy"}
    assert ("claims", "semantic_entropy") not in summary.index
    assert (summary.loc[["claims", "sums"]].status == "ok").all()
    assert summary.n["claims", "p_true"] == 100


def test_the_log_likelihood_row_is_what_transformers_and_scikit_learn_give(study):
    model = tiny.reference(study.folder / "model")
    examples = pd.read_parquet(study.results / "tiny/sums/examples.parquet")
    examples = examples[examples.label.notna() & (examples.response_length > 0)]

    def likelihood(row):
        tokens = torch.tensor([row.token_ids[: row.prompt_length + row.response_length].tolist()])
        labels = tokens.clone()
        labels[0, : row.prompt_length] = -100
        return -model(tokens, labels=labels).loss.item()

    examples["score"] = [likelihood(row) for row in examples.itertuples()]
    aucs = [roc_auc_score(f.label.astype(int), f.score) for _, f in examples.groupby("fold")]
    row = table(study, "summary").query("dataset == 'sums' and method == 'log_likelihood'").iloc[0]
    assert row.auc == pytest.approx(np.mean(aucs), abs=1e-4)


def test_each_baseline_meets_a_probe_that_has_read_as_much(study):
    rows = table(study, "baselines").query("dataset == 'sums'")
    positions = rows.groupby("family").position.unique().map(list).to_dict()
    assert positions == {
        **{family: ["prompt_end"] for family in ("classifier", "unsupervised", "sampling")},
        **{family: ["response_end"] for family in ("output", "text")},
    }
    compared = rows.dropna(subset="lead")
    np.testing.assert_allclose(compared.lead, compared.probe_auc - compared.auc, atol=1e-5)


def test_paraphrases_are_read_as_transformers_reads_them(study):
    model, tokenizer = tiny.reference(study.folder / "model"), tiny.tokenizer()
    examples = pd.read_parquet(study.results / "tiny/claims/examples.parquet")
    first = examples.iloc[sample_rows(examples, examples.label.notna().to_numpy(), 1, 0)[0]]
    answer = tokenizer(f"Simply put, {first.response}", add_special_tokens=False).input_ids
    expected = tiny.reference_states(model, [*first.token_ids[: first.prompt_length], *answer])
    (file,) = (study.results / ".work/collect_outputs").glob("*/paraphrases.npz")
    np.testing.assert_allclose(np.load(file)["states"][0, 3], expected[3, -1], atol=1e-3)
    assert set(table(study, "paraphrases").n) == {60}


def test_a_copy_of_a_model_takes_over_its_probe(study):
    moved = table(study, "model_transfer").query("dataset == 'claims'").set_index("source")
    assert moved.retained["twin"] == pytest.approx(1, abs=0.1)
    sizes = study.table("scaling").query("dataset == 'claims'")
    probe = table(study, "summary").query("dataset == 'claims' and method == 'centroid'").iloc[0]
    assert sizes.auc.tolist() == [probe.auc] * 2
    assert sizes.depth.tolist() == [1, 1]


def test_too_few_rows_say_so_and_stop_nothing(study):
    for name in ("baselines", "few_labels", "transfer", "model_transfer", "scaling"):
        rows = table(study, name).query("dataset == 'few'")
        assert len(rows)
        assert rows.auc.isna().all()
        assert rows.status.str.contains("too few examples").all()
    assert table(study, "transfer").query("dataset == source == 'claims'").auc.notna().all()
    verdicts = table(study, "claims").query("dataset == 'few'").set_index("claim").verdict
    assert set(verdicts[verdicts.index.str.startswith("B")]) == {"inconclusive", "not_run"}
    assert verdicts["B2.centroid"] == verdicts["B12.pls_gain"] == "inconclusive"
    # `baselines.datasets` leaves this set out.
    assert verdicts["B2.output_baselines"] == "not_run"


def test_claims_figures_and_findings_reach_the_report(study):
    found = table(study, "claims").query("verdict != 'not_run'").groupby("dataset").claim.agg(set)
    assert found["claims"] >= {"B2.output_baselines", "B3.paraphrase_ratio", "B12.pls_gain"}
    assert found["sums"] >= {"B2.semantic_entropy", "B9.few_labels", "B11.generation_gap"}
    assert "B2.semantic_entropy" not in found["claims"]
    for name in ("baselines", "few_labels", "paraphrases", "transfer_given", "scaling"):
        assert (study.results / "figures" / f"{name}.png").exists()
    assert answered_in(study) >= {
        *("B2.output_baselines", "B2.semantic_entropy", "B9.few_labels"),
        *("B8.model_transfer", "B11.generation_gap", "B12.domain_specific"),
    }


def test_what_applies_is_planned(replan):
    models = BASE["models"]
    datasets = BASE["datasets"] | {"pool": {"combine": ["claims", "few"]}}
    plan = replan(datasets=datasets, baselines={})
    assert jobs(plan, "collect_outputs") == {f"{m}/{d}" for m in models for d in BASE["datasets"]}
    assert jobs(plan, "semantic_entropy") == {"tiny/sums", "twin/sums"}
    assert jobs(plan, "transfer") == {"tiny/given", "twin/given"}
    assert jobs(plan, "model_transfer") == set(BASE["datasets"])
    pool = next(t for name, t in plan.tasks.items() if t.rule == "baselines" and "/pool" in name)
    assert set(plan.specs[pool.stage].outputs) == {"claims/", "few/"}


def test_the_model_is_not_run_again_for_a_change_of_analysis(replan):
    def stages(plan, rule):
        return {task.stage for task in plan.tasks.values() if task.rule == rule}

    before, after = replan(), replan(baselines=BASE["baselines"] | {"labels": [10]})
    assert stages(before, "collect_outputs") == stages(after, "collect_outputs")
    assert not stages(before, "baselines") & stages(after, "baselines")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"baselines": {"datasets": ["claim"]}}, "baselines.datasets: .* mean 'claims'"),
        ({"baselines": {"paraphrases": ["So {answer}"]}}, "baselines.paraphrases: .*{response}"),
        ({"baselines": {"sae": {"tinyy": {"path": "sae"}}}}, "baselines.sae: .* mean 'tiny'"),
        ({"baselines": {"sae": {"tiny": {"path": "none"}}}}, "baselines.sae.tiny: none/cfg.json"),
        ({"transfer": {"given": {"claims": "few"}}}, "transfer.given: 'claims' is not a set"),
        ({"transfer": {"given": {"sums": "sums"}}}, "transfer.given.sums: .* no given answers"),
    ],
)
def test_bad_settings_are_named_before_any_job(replan, changes, message):
    with pytest.raises(InputError, match=message):
        replan(**changes)


def test_a_changed_sae_is_checked_again(replan, tmp_path):
    def stages():
        plan = replan(baselines={"sae": {"tiny": {"path": str(tmp_path)}}})
        return {task.stage for task in plan.tasks.values() if task.rule == "sae"}

    write_sae(tmp_path, tiny.WIDTH)
    before = stages()
    os.utime(tmp_path / "sae_weights.safetensors", (0, 0))
    assert len(before) == 3
    assert not before & stages()
