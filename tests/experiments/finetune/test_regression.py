import importlib

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from beliefprobe.engine.job import Job
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.components import claims as component_claims
from beliefprobe.experiments.components import clusters, specs
from beliefprobe.experiments.finetune.claims import CLAIMS
from beliefprobe.experiments.finetune.held_out import within_source_correlation
from beliefprobe.experiments.finetune.regression import (
    PENALTIES,
    WORD_PENALTIES,
    ridge_on_points,
    ridge_on_words,
)
from beliefprobe.experiments.finetune.settings import FinetuneSettings
from beliefprobe.experiments.finetune.specs import ALL_TEXTS, LoraSpec, RidgeSpec, ScoreErrorsSpec
from beliefprobe.experiments.finetune.splits import set_aside
from beliefprobe.pipeline.specs import ModelFields
from beliefprobe.probes.words import UNITS
from beliefprobe.report.jobs.tables import read_tables


@pytest.fixture
def run_stage(tmp_path):
    """A function that runs a spec's job in a folder named after its rule, and returns that."""

    def run(spec, part=""):
        importlib.import_module(spec.module()).run(Job(tmp_path, spec.rule, part), spec)
        assert all((tmp_path / spec.rule / f"{t.name}.parquet").exists() for t in spec.tables())
        return Artifact(spec.rule, work=tmp_path)

    return run


@pytest.fixture
def regress(stored, run_stage):
    def run(examples, states):
        inputs = stored(examples, states)
        ridge = run_stage(RidgeSpec(layers=[0, 1, 2], seed=0, **inputs))
        errors = run_stage(ScoreErrorsSpec(examples=inputs["examples"], ridge=ridge, lora=[]))
        return read_tables([errors]), pd.read_csv(errors / "predictions.csv")

    return run


@pytest.fixture
def decompose(stored, run_stage):
    """A function that runs the components' jobs with `epochs: 0`, where there are no clusters."""

    def run(examples, states):
        inputs, model = stored(examples, states), ModelFields(identity="unread", dtype="float32")
        ridge = run_stage(RidgeSpec(layers=[0, 1, 2], seed=0, **inputs))
        schedule = FinetuneSettings(epochs=0).model_dump(exclude={"layer"})
        head = {"splits": [ALL_TEXTS], "layers": [1], "seed": 0, "hub": None}
        lora = LoraSpec(model=model, ridge=ridge, **head, **schedule, **inputs)
        adapter = run_stage(lora, ALL_TEXTS)
        search = specs.ComponentsSpec(
            search=specs.SearchFields(high=None, most_clusters=2, shuffles=9, seed=0),
            tested=10,
            controls=2,
            sample=specs.SampleFields(rows=100, seed=0, adapter=adapter, **inputs),
            tuned=None,
            ridge=ridge,
        )
        found = run_stage(search)
        removal = specs.RemovalSpec(
            model=model, examples=inputs["examples"], adapter=adapter, components=found
        )
        effects = specs.RemovalEffectsSpec(names={}, components=found, removal=run_stage(removal))
        return read_tables([found]) | read_tables([run_stage(effects)])

    return run


def verdicts(tables):
    return {c.id: found.verdict for c in CLAIMS if (found := c.judge(tables, []))}


@pytest.mark.parametrize("width", [5, 60])
def test_the_ridge_path_is_scikit_learns(width):
    rng = np.random.default_rng(0)
    points, scores = rng.normal(3, 2, (40, width)), rng.normal(size=40)
    points[:, 0] = 7
    ours = ridge_on_points(points, scores)(np.arange(30), np.arange(30, 40))
    for penalty, predictions in zip(PENALTIES, ours, strict=True):
        oracle = make_pipeline(StandardScaler(), Ridge(penalty)).fit(points[:30], scores[:30])
        np.testing.assert_allclose(predictions, oracle.predict(points[30:]), atol=1e-8)


def test_the_bag_of_words_knows_only_training_words():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(list("abcdefghijklmnop"), 5)) for _ in range(40)]
    scores = np.array([text.count("a") for text in texts], float)
    ours = ridge_on_words(texts, "words", scores)(np.arange(30), np.arange(30, 40))[2]
    words = TfidfVectorizer(sublinear_tf=True, **UNITS["words"])
    oracle = make_pipeline(words, Ridge(WORD_PENALTIES[2])).fit(texts[:30], scores[:30])
    np.testing.assert_allclose(ours, oracle.predict(texts[30:]), atol=1e-3)


def test_the_probe_finds_the_layer_without_the_held_out_scores(regress, linear):
    examples, states = linear
    tables, before = regress(examples, states)
    assert set(tables["finetune"].query("method == 'ridge'").chosen_layer) == {1}
    mse = tables["finetune_summary"].set_index("method").mse
    assert mse["ridge"] < 0.4 < 2.5 < mse.drop("ridge").min()
    assert verdicts(tables) == {"C1.signal": "supported", "C1.ridge": "supported"}

    held_out = examples.fold == 0
    changed = examples.assign(score=examples.score.mask(held_out, 50 * states[2, :, 0]))
    after = regress(changed, states)[1].drop(columns="score")
    pd.testing.assert_frame_equal(before.drop(columns="score")[held_out], after[held_out])
    assert not np.allclose(before.ridge[~held_out], after.ridge[~held_out])


def test_shuffled_scores_support_nothing(regress, linear):
    examples, states = linear
    shuffled = examples.assign(score=np.random.default_rng(1).permutation(examples.score))
    assert "supported" not in verdicts(regress(shuffled, states)[0]).values()


def test_words_that_give_the_score_away_explain_the_probe(regress, linear):
    examples, states = linear
    levels = np.sign(examples.score)
    context = np.where(levels > 0, "Surely: ", "Maybe: ")
    told = examples.assign(score=levels, model_input=context + examples.prompt)
    assert verdicts(regress(told, states)[0])["C1.ridge"] == "explained_by_control"


def test_the_correlations_interval_covers_zero_when_nothing_is_there(linear):
    examples, states = linear
    rng, folds, missed = np.random.default_rng(0), examples.fold.to_numpy(), 0
    for _ in range(100):
        scores, predictions = rng.normal(size=len(folds)), np.empty(len(folds))
        predict = ridge_on_points(states[0], scores)
        for test in (folds == fold for fold in range(5)):
            predictions[test] = predict(np.flatnonzero(~test), np.flatnonzero(test))[4]
        _, low, high = within_source_correlation(examples.assign(score=scores), predictions)
        missed += not low < 0 < high
    assert missed <= 8


@pytest.mark.parametrize(
    ("rows", "changes", "reason"),
    [(15, {}, "too few scored texts"), (60, {"score": 1.0}, "all training scores are equal")],
)
def test_unusable_scores_give_rows_that_say_so(regress, decompose, linear, rows, changes, reason):
    examples, states = linear
    examples, states = examples[:rows].assign(**changes), states[:, :rows]
    tables, _ = regress(examples, states)
    assert tables["finetune"].status.str.contains(reason).all()
    assert tables["finetune"].mse.isna().all()
    assert reason in CLAIMS[0].judge(tables, []).note
    assert set(verdicts(tables).values()) == {"inconclusive"}

    found = decompose(examples, states)
    assert all(reason in claim.judge(found, []).note for claim in component_claims.CLAIMS)


def test_high_texts_without_clusters_give_empty_tables(decompose, linear, monkeypatch):
    monkeypatch.setattr(clusters, "MIN_CLUSTER_SIZE", 100)
    found = decompose(*linear)
    overview = found["components"].iloc[0]
    assert (overview.status, overview.outcome, overview.clusters) == ("ok", "one", 1)
    empty = {name for name, table in found.items() if table.empty}
    assert empty == {"clusters", "exemplars", "cluster_angles", "removal"}
    assert set(found["cluster_map"].cluster_name) == {""}


def test_responses_to_two_prompts_leave_nothing_to_choose_by(regress, linear):
    examples, states = linear
    names = np.resize(["first", "second"], len(examples))
    two = examples.assign(prompt=names, group=names, fold=examples.index % 2)
    assert regress(two, states)[0]["finetune"].status.str.contains("share one prompt").all()


def test_validation_splits_neither_a_prompt_nor_a_small_group(linear):
    examples, rows = linear[0], np.arange(200)
    for column, names in (("prompt", rows // 2), ("group", rows // 5)):
        tied = examples.assign(**{column: names.astype(str)})
        fit, aside = set_aside(tied, rows, 0.2, 0)
        assert (len(fit), len(aside)) == (160, 40)
        assert set(names[fit]).isdisjoint(names[aside])
