import numpy as np
import planted
import pytest


@pytest.mark.parametrize("stratified", [False, True])
def test_a_shuffle_keeps_class_counts_and_leaves_unlabelled_rows_alone(stratified):
    rows = np.arange(300)
    split, strata = planted.cv_split(rows < 120).only(rows % 7 > 0), rows // 100
    shuffled = split.shuffled(0, strata if stratified else None)
    assert np.array_equal(shuffled.labelled, split.labelled)
    assert shuffled.correct.sum() == split.correct.sum()
    assert not np.array_equal(shuffled.correct, split.correct)
    before, after = (np.bincount(strata, side.correct) for side in (split, shuffled))
    assert np.array_equal(before, after) == stratified
