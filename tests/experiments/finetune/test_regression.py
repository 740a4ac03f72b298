import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from beliefprobe.experiments.components import claims as component_claims
from beliefprobe.experiments.components import components
from beliefprobe.experiments.finetune import lora, ridge
from beliefprobe.experiments.finetune import score_errors as errors
from beliefprobe.experiments.finetune.claims import CLAIMS
from beliefprobe.experiments.finetune.held_out import correlation
from beliefprobe.experiments.finetune.regression import (
    PENALTIES,
    WORD_PENALTIES,
    on_points,
    on_words,
)
from beliefprobe.experiments.finetune.splits import set_aside
from beliefprobe.probes.words import UNITS
from beliefprobe.report.jobs.tables import read_tables


@pytest.fixture
def regress(stored, job_in):
    def run(examples, states):
        stored(examples, states)
        ridge.run(job_in("ridge", "examples", "store", layers=[0, 1, 2]))
        errors.run(job := job_in("errors", "examples", "ridge"))
        return read_tables([job.folder]), pd.read_csv(job.folder / "predictions.csv")

    return run


def verdicts(tables):
    return {c.id: found.verdict for c in CLAIMS if (found := c.judge(tables, []))}


@pytest.mark.parametrize("width", [5, 60])
def test_the_ridge_path_is_scikit_learns(width):
    rng = np.random.default_rng(0)
    points, scores = rng.normal(3, 2, (40, width)), rng.normal(size=40)
    points[:, 0] = 7
    ours = on_points(points, scores)(np.arange(30), np.arange(30, 40))
    for penalty, predictions in zip(PENALTIES, ours, strict=True):
        oracle = make_pipeline(StandardScaler(), Ridge(penalty)).fit(points[:30], scores[:30])
        np.testing.assert_allclose(predictions, oracle.predict(points[30:]), atol=1e-8)


def test_the_bag_of_words_knows_only_training_words():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(list("abcdefghijklmnop"), 5)) for _ in range(40)]
    scores = np.array([text.count("a") for text in texts], float)
    ours = on_words(texts, "words", scores)(np.arange(30), np.arange(30, 40))[2]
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
        predict = on_points(states[0], scores)
        for test in (folds == fold for fold in range(5)):
            predictions[test] = predict(np.flatnonzero(~test), np.flatnonzero(test))[4]
        _, low, high = correlation(examples.assign(score=scores), predictions)
        missed += not low < 0 < high
    assert missed <= 8


@pytest.mark.parametrize(
    ("rows", "changes", "reason"),
    [(15, {}, "too few scored texts"), (60, {"score": 1.0}, "all training scores are equal")],
)
def test_unusable_scores_give_rows_that_say_so(regress, linear, job_in, rows, changes, reason):
    examples, states = linear
    tables, _ = regress(examples[:rows].assign(**changes), states[:, :rows])
    assert tables["finetune"].status.str.contains(reason).all()
    assert tables["finetune"].mse.isna().all()
    assert reason in CLAIMS[0].judge(tables, []).note
    assert set(verdicts(tables).values()) == {"inconclusive"}

    lora.run(job_in("adapter", "examples", part="all"))
    components.run(job := job_in("components", "examples", "store", "adapter", rows=100))
    found = read_tables([job.folder])
    assert all(reason in claim.judge(found, []).note for claim in component_claims.CLAIMS)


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
