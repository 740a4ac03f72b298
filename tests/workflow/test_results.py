import json

import numpy as np
import pandas as pd
import pytest
import tiny
import zarr
from sklearn.metrics import roc_auc_score
from studies import CONFIG, STOP_TOKENS, claims, job_counts

from beliefprobe.core.controls import CONTROLS
from beliefprobe.core.positions import POSITIONS
from beliefprobe.pipeline.layouts import layout_of


def examples(study, dataset):
    return pd.read_parquet(study.results / "tiny" / dataset / "examples.parquet")


def test_the_tables_have_their_promised_columns(finished):
    figures = {"auc", "auc_low", "auc_high", "balanced_accuracy", "n", "status"}
    probes, summary = finished.table("probes"), finished.table("summary")
    assert set(probes) == {"model", "dataset", "subset", "position", "layer", "probe"} | figures
    assert set(summary) == {"model", "dataset", "subset", "method", "positive_rate"} | figures
    assert set(probes.layer) == {0, 2}
    methods = summary.groupby("dataset").method.agg(set)
    assert methods["sums"] == {"logistic", "length", "bag_of_words", "shuffled"}
    assert methods["claims"] == methods["sums"] | {"novel_words"}
    assert set(summary.subset) == {"all", "curated", "cut_off_as_wrong"}


def test_the_planted_signal_is_found_and_the_controls_are_at_chance(finished):
    summary = finished.table("summary").query("dataset == 'claims' and subset == 'all'")
    summary = summary.set_index("method")
    assert summary.auc_low["logistic"] > 0.6
    assert summary.auc_low["bag_of_words"] > 0.6
    assert summary.auc_low["shuffled"] < 0.5 < summary.auc_high["shuffled"]
    assert set(summary.n) == {114}
    scores = pd.read_csv(finished.results / "tiny/claims/scores.csv")
    assert scores.logistic.notna().all()
    by_fold = [roc_auc_score(f.label, f.logistic) for _, f in scores.dropna().groupby("fold")]
    assert summary.auc["logistic"] == pytest.approx(np.mean(by_fold), abs=1e-5)


@pytest.mark.parametrize("dataset", ["claims", "sums"])
def test_the_store_equals_a_plain_forward_pass(finished, dataset):
    store = zarr.open(finished.results / "tiny" / dataset / "activations.zarr", mode="r")
    model, rows = tiny.reference(finished.folder / "model"), examples(finished, dataset)
    assert store.attrs["format_version"] == 1
    for name, array in store.arrays():
        assert array.attrs["layers"] == [0, 2]
        assert array.shape == (2, len(rows), tiny.WIDTH)
        assert array.chunks[0] == 1
        for index in range(0, len(rows), 13):
            row = rows.iloc[index]
            start, stop = POSITIONS[name](layout_of(row))
            states = tiny.reference_states(model, row.token_ids)[[1, 3], start:stop]
            wanted = states.mean(1) if stop > start else np.nan
            np.testing.assert_allclose(array[:, index], wanted, rtol=1e-4, atol=1e-3)


def test_examples_keep_their_order_answers_and_grades(finished):
    given, own = examples(finished, "claims"), examples(finished, "sums")
    assert given.response.tolist() == claims().answer.tolist()
    assert given.groupby("prompt").fold.nunique().max() == 1
    model = tiny.reference(finished.folder / "model")
    for row in own[::9].itertuples():
        prompt = row.token_ids[: row.prompt_length].tolist()
        answer = row.token_ids[row.prompt_length :][: row.response_length].tolist()
        assert answer == tiny.reference_answer(model, prompt, 12, STOP_TOKENS)
    assert own.cut_off.any()
    assert own.label.isna().equals(own.cut_off)
    ended = own[~own.cut_off]
    assert (ended.label == (ended.response.str.len() % 2 == 0)).all()


def test_the_run_shows_each_class_and_leaves_a_page_logs_and_a_record(finished):
    output = (finished.folder / "output.txt").read_text()
    assert "57 correct, such as" in output
    assert f"Report: {finished.results / 'report.html'}" in output
    page = (finished.results / "report.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "http" not in page.replace("base64,", " ").partition("<img")[0]
    for kind in ("png", "pdf"):
        assert (finished.results / "figures" / f"layers.{kind}").stat().st_size > 1000
    assert all(finished.logs(rule) for rule in job_counts(output) if rule != "all")
    record = json.loads((finished.results / "provenance.json").read_text())
    assert len(record["datasets"]["claims"]["files"]["claims.csv"]) == 64
    assert record["config"]["layers"] == [0, 2]
    assert "torch" in record["packages"]


def test_a_second_run_has_nothing_to_do_and_imports_nothing_heavy(finished):
    output = finished.run(environment={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Nothing to be done" in output
    imported = {line.rpartition("|")[2].strip() for line in output.splitlines()}
    assert "beliefprobe.study.plan" in imported
    assert not imported & {"torch", "sklearn"}


def test_typed_labels_and_a_source_count_at_no_cost_in_extraction(complete, tmp_path):
    study = complete.copy(tmp_path / "study")
    path, data = study.results / "tiny/claims/to_label.csv", study.folder / "claims.csv"
    claims().assign(writer=np.resize(list("aabb"), 120)).to_csv(data, index=False)
    plain = CONFIG["datasets"]["claims"]
    sourced = plain | {"columns": plain["columns"] | {"source": "writer"}}
    study.configure(datasets={"claims": sourced}, experiments=["detector"])
    sheet, given = pd.read_csv(path, dtype=str), data.read_bytes()
    sheet.assign(correct=["TRUE", "no", ""]).to_csv(path, sep=";", index=False)
    assert not {"generate", "extract"} & job_counts(study.run()).keys()
    labels = examples(study, "claims").set_index("id").label
    assert labels[sheet.id].tolist() == [1, 0, pd.NA]
    assert study.table("detector").query("dataset == 'claims'").n.item() == 116
    kept = pd.read_csv(study.results / "typed_labels.csv", dtype=str)
    assert (kept.id.tolist(), kept.correct.tolist()) == (sheet.id.tolist()[:2], ["yes", "no"])
    assert set(pd.read_csv(path).key).isdisjoint(kept.key)
    assert data.read_bytes() == given
    within = study.table("by_source").query("subset == 'all'").groupby("method").n.sum()
    assert within.to_dict() == dict.fromkeys(["logistic", "detector", *CONTROLS], 116)


def test_show_marks_the_positions_read(finished):
    lines = finished.command("show", "4", "--dataset", "claims").splitlines()
    assert "label correct" in lines[0]
    assert repr(claims().answer[3][-1]) in lines[-1]
    assert lines[-1].endswith("<- response_end, response_mean ends")


def test_every_probe_a_pool_samples_and_answers_from_elsewhere(finished, tmp_path):
    study = finished.copy(tmp_path / "study")
    served = claims().assign(truth=7, answer=lambda t: "It is " + (7 + t.index % 2).astype(str))
    served.loc[5, "answer"] = "x" * 600
    served.to_json(study.folder / "log.jsonl", orient="records", lines=True)
    study.configure(
        models={"tiny": CONFIG["models"]["tiny"] | {"sampling": {"temperature": 1.0}}},
        datasets={
            "claims": CONFIG["datasets"]["claims"],
            "sums": CONFIG["datasets"]["sums"] | {"limit": 4, "samples": 3},
            "served": {
                "path": "log.jsonl",
                "columns": {"prompt": "question", "response": "answer", "reference": "truth"},
                "grader": "number",
                "too_long": "skip",
                "curate": False,
            },
            "pool": {"combine": ["claims", "served"], "curate": False},
        },
        probes={
            "pls": {"k": [1, 2], "positions": "primary"},
            "centroid": {"preset": "paper", "positions": "primary"},
            "svc": {"preset": "paper"},
            "xgboost": {"depth": 2, "rate": 0.3, "trees": 5, "layers": [2]},
            "mine": {"class": "mine.py:Mine", "grid": {"alpha": [1, 10]}, "layers": [2]},
        },
    )
    counts = job_counts(study.run("probe_report"))
    assert (counts["generate"], counts["extract"], counts["probe"]) == (1, 2, 32)
    assert (study.results / "probe_report.html").exists()
    assert "This report is outdated" in (study.results / "report.html").read_text()

    summary = study.table("summary").query("subset == 'all'").set_index(["dataset", "method"])
    assert (summary.auc["claims"][["pls", "centroid", "svc", "xgboost", "mine"]] > 0.7).all()
    assert summary.auc["sums"].isna().all()
    assert summary.status["sums"].str.contains("too few|one class").all()
    sampled = examples(study, "sums")
    assert sampled["sample"].tolist() == [0, 1, 2] * 4
    assert sampled.groupby("prompt").response.nunique().max() > 1
    assert examples(study, "served").label.tolist() == [1 - n % 2 for n in range(120) if n != 5]
    assert study.table("skipped").query("dataset == 'served'").id.tolist() == ["6"]
    pool, *members = (
        zarr.open(study.results / "tiny" / name / "activations.zarr", mode="r")["response_end"][:]
        for name in ("pool", "claims", "served")
    )
    np.testing.assert_array_equal(pool, np.concatenate(members, 1))
    assert examples(study, "pool").groupby("prompt").fold.nunique().max() == 1
