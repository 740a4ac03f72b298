"""Transfer between planted data sets, to its verdicts."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from planted import cv_split
from planted_sets import LABELS, ROWS, SCOPE, evidence, states, verdict
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from beliefprobe.experiments.transfer.specs import ProbedDataset, TransferSpec
from beliefprobe.experiments.transfer.stack import Stack
from beliefprobe.experiments.transfer.transfer import moved_auc

QUESTIONS = [f"question {row // 2}" for row in range(ROWS)]


def members(sets):
    return [ProbedDataset(name=name, position="response_end", probed=sets[name]) for name in sets]


def between(work, sets, answers="given", pairs=None):
    pairs = pairs or list(combinations(sets, 2))
    return work.run(TransferSpec(answers=answers, pairs=pairs, datasets=members(sets), **SCOPE))


def as_own(tables):
    return tables | {"transfer": tables["transfer"].assign(answers="own")}


def cell(tables, source, target, method):
    return tables["transfer"].set_index(["source", "dataset", "method"]).loc[source, target, method]


def test_a_shared_direction_transfers_as_scikit_learn_finds(work):
    sets = {"a": work.plant(states()), "b": work.plant(states(seed=1) + 3)}
    tables = between(work, sets)
    a, b = Stack.load(members(sets), **SCOPE).datasets.values()
    aucs = []
    for fold in range(5):
        train, test = a.split.folds != fold, b.split.folds == fold
        probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.1))
        probe.fit(a.states(0)[train], a.split.labels[train])
        aucs.append(roc_auc_score(b.split.labels[test], probe.decision_function(b.states(0)[test])))
    assert cell(tables, "a", "b", "full").auc == pytest.approx(np.mean(aucs), abs=2e-3)
    assert verdict("B12.domain_specific", tables, dataset="b") == "contradicted"
    assert verdict("B12.pls_gain", tables, dataset="b") == "contradicted"
    assert verdict("A11.transfer", tables, dataset="b") is None
    assert verdict("A11.transfer", as_own(tables), dataset="b") == "supported"


def test_an_inverted_source_is_named_and_not_averaged_with_one_that_works(work):
    shifts = {"works": 2, "opposed": -2, "target": 2}
    sets = {name: work.plant(states(shifts[name], seed=n)) for n, name in enumerate(shifts)}
    tables = between(work, sets)
    aucs = [cell(tables, source, "target", "full").auc for source in ("works", "opposed")]
    assert aucs == pytest.approx([0.92, 0.08], abs=0.03)
    assert verdict("B12.domain_specific", tables, dataset="target") == "contradicted"
    found = evidence("A11.transfer", as_own(tables), dataset="target")
    assert (found.verdict, found.against) == ("contradicted", "opposed")
    assert found.value == pytest.approx(0.08, abs=0.03)
    assert re.findall(r"from (\w+) \([^)]*inverted\)", found.note) == ["opposed"]


@pytest.mark.parametrize(
    ("auc", "expected", "inverted"),
    [
        ((0.19, 0.07, 0.42), "contradicted", True),
        ((0.46, 0.38, 0.54), "inconclusive", False),
        ((0.5, 0.47, 0.53), "supported", False),
    ],
)
def test_falling_to_chance_takes_an_auc_near_it_on_both_sides(auc, expected, inverted):
    rows = [
        [source, method, *(auc if source == "a" else (0.9, 0.85, 0.95))]
        for source in "ab"
        for method in ("full", "length")
    ]
    cells = pd.DataFrame(rows, columns=["source", "method", "auc", "auc_low", "auc_high"])
    cells = cells.assign(dataset="b", answers="given", source_auc_low=0.85, status="ok")
    found = evidence("B12.domain_specific", {"transfer": cells, "transfer_differences": cells[:0]})
    assert (found.verdict, "inverted" in found.note) == (expected, inverted)


def test_only_the_planned_pairs_are_moved_between(work):
    few = {"labels": LABELS[:60]}
    sets = {name: work.plant(states(seed=n)[:60], **few) for n, name in enumerate("abc")}
    tables = between(work, sets, pairs=[["a", "b"], ["b", "c"]])
    moved = tables["transfer"].query("source != dataset")
    assert set(moved.source + moved.dataset) == {"ab", "ba", "bc", "cb"}


def test_a_set_without_signal_shows_nothing(work):
    tables = between(work, {"a": work.plant(states(0)), "b": work.plant(states(0, seed=1))})
    assert verdict("B12.domain_specific", tables, dataset="b") == "inconclusive"
    assert verdict("B12.pls_gain", tables, dataset="b") != "supported"
    assert verdict("A11.transfer", as_own(tables), dataset="b") == "inconclusive"


def test_length_that_transfers_explains_the_probe(work):
    longer = {"response_length": 3 + 4 * ~LABELS}
    sets = {name: work.plant(states(seed=seed), **longer) for seed, name in enumerate("ab")}
    tables = between(work, sets, "own")
    assert cell(tables, "a", "b", "length").auc == 1
    assert verdict("A11.transfer", tables, dataset="b") == "explained_by_control"


def test_a_source_that_only_some_sets_name_is_moved_as_a_control(work):
    rows = {"labels": LABELS[:100]}
    writers = {"source": np.where(LABELS[:100], "careful", "careless")}
    sets = {
        name: work.plant(states(seed=n)[:100], **rows, **writers) for n, name in enumerate("ab")
    }
    tables = between(work, sets | {"c": work.plant(states()[:100], **rows)}, "own", [["a", "b"]])
    assert cell(tables, "a", "b", "source").auc == 1
    assert "the source alone" in evidence("A11.transfer", tables, dataset="b").note


@pytest.mark.parametrize(("tuned", "expected"), [(0.1, "supported"), (0, "explained_by_control")])
def test_a_gain_of_pls_must_survive_a_tuned_penalty(work, tuned, expected):
    tables = between(
        work, {"a": work.plant(states()[:100], labels=LABELS[:100]), "b": work.plant(states())}
    )
    leads = tables["transfer_differences"].against.map({"full": 0.1, "full_tuned": tuned})
    estimates = {"lead": leads, "lead_low": leads - 0.02, "lead_high": leads + 0.02}
    tables["transfer_differences"] = tables["transfer_differences"].assign(**estimates)
    assert verdict("B12.pls_gain", tables, dataset="b") == expected


def test_a_question_in_both_sets_is_never_trained_and_tested_on(work):
    """Wide noise can only be memorised, and the second set's groups give it other folds."""
    rows, questions = states(0, width=300)[:120], {"prompt": QUESTIONS[:120]}
    regrouped = {"given_group": [f"page {row // 2}" for row in range(120)]}
    sets = {
        "a": work.plant(rows, labels=LABELS[:120], **questions),
        "b": work.plant(rows, labels=LABELS[:120], **questions, **regrouped),
    }
    a, b = Stack.load(members(sets), **SCOPE).datasets.values()
    assert a.examples.fold.sort_index().equals(b.examples.fold.sort_index())
    assert (a.selection, b.selection) == (None, sets["b"].selection.folder)
    assert cell(between(work, sets), "a", "b", "full").auc < 0.65


def test_the_interval_of_a_moved_probe_allows_for_the_luck_of_its_source():
    """A probe of noise is at chance on average, yet each one leans for or against the target."""
    rows, everything = cv_split(LABELS), np.ones(ROWS, bool)
    covered, by_the_target_alone = [], []
    for seed in range(0, 300, 2):
        source, target = states(0, seed=seed), states(3, seed=seed + 1)
        normals = [((LABELS - 0.5) * (rows.folds != fold)) @ source for fold in range(5)]
        for found, unseen in ((covered, everything), (by_the_target_alone, ~everything)):
            interval = moved_auc(rows, normals @ target.T, rows.folds, unseen).interval()
            found.append(interval.low < 0.5 < interval.high)
    assert np.mean(covered) >= 0.9
    assert np.mean(by_the_target_alone) < 0.6
