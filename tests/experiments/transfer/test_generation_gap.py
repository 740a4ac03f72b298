"""The generation gap on planted states, to its verdict."""

import numpy as np
from planted import cv_split
from planted_sets import LABELS, ROWS, SCOPE, evidence, states, verdict

from beliefprobe.experiments.transfer.specs import GenerationGapSpec
from beliefprobe.stats.auc import auc
from beliefprobe.stats.combined import unpaired_difference


def gap(work, given, generated, labels=LABELS):
    inputs = {"given": work.plant(given), "own": work.plant(generated, labels=labels)}
    return work.run(GenerationGapSpec(given_name="pairs", **inputs, **SCOPE))


def test_the_generation_gap(work):
    assert verdict("B11.generation_gap", gap(work, states(3), states(0.5, seed=1))) == "supported"
    assert verdict("B11.generation_gap", gap(work, states(1), states(3, seed=1))) == "contradicted"
    assert verdict("B11.generation_gap", gap(work, states(0), states(0, seed=1))) == "inconclusive"
    one_class = gap(work, states(), states(), np.zeros(ROWS))
    assert one_class["generation_gap"].status[0].startswith("own answers: one class only")


def test_a_gap_that_comes_from_fewer_labels_is_not_supported(work):
    many = np.arange(2000) % 2 == 0
    given = states(0, labels=many, width=400) + 0.09 * many[:, None]
    inputs = {
        "given": work.plant(given[120:], labels=many[120:]),
        "own": work.plant(given[:120], labels=many[:120]),
    }
    tables = work.run(GenerationGapSpec(given_name="pairs", **inputs, **SCOPE))
    # So few own answers cannot show that the gap is gone, only that it is no longer clear.
    found = evidence("B11.generation_gap", tables)
    assert found.low > 0 > found.control
    assert found.verdict == "inconclusive"
    gaps = tables["generation_gap"].gap
    surer = tables["generation_gap"].assign(gap_low=gaps - 0.03, gap_high=gaps + 0.03)
    assert verdict("B11.generation_gap", {"generation_gap": surer}) == "explained_by_control"


def test_the_unpaired_interval_covers_the_true_difference():
    rows, many = cv_split(LABELS), np.arange(100_000) % 2 == 0
    truth = np.diff([auc(states(shift, labels=many, width=1)[:, 0], many) for shift in (1, 2)])[0]
    covered = []
    for seed in range(0, 200, 2):
        first, second = (rows.auc(states(2 - n, seed=seed + n)[:, 0]).interval() for n in (0, 1))
        found = unpaired_difference(first, second)
        covered.append(found.low < truth < found.high and found.high - found.low < 0.25)
    assert np.mean(covered) >= 0.95
