import numpy as np
import pytest
from planted_sets import LABELS, Work, states

from beliefprobe.pipeline.probed_data import ProbedData, most_chosen


@pytest.fixture
def folders(tmp_path):
    """The signal is in layer 0, and the probe chose layer 1 at the response's end."""
    curated = np.arange(len(LABELS)) < 100
    planted = Work(tmp_path).plant(states(3), states(0, seed=1), curated=curated)
    return {name: artifact.folder for name, artifact in planted}


def test_a_sample_keeps_states_and_labels_with_their_rows(folders):
    whole = ProbedData.load(**folders, position="response_end", subset="curated")
    data = whole.sample(60, seed=1).balanced(40)
    assert len(data.rows) == 40
    assert data.rows.max() < 100
    np.testing.assert_allclose(data.states(0), states(3)[data.rows], rtol=1e-6)
    assert np.array_equal(data.split.correct, LABELS[data.rows])


def test_a_layer_is_the_fixed_one_then_the_probes_then_chosen_afresh(folders):
    chosen = ProbedData.load(**folders, position="response_end")
    assert chosen.usual_layer == 1
    assert chosen.with_fixed_layer(0).usual_layer == 0
    assert ProbedData.load(**folders, position="prompt_end").usual_layer == 0


def test_the_order_of_the_folds_does_not_break_a_tie():
    assert most_chosen([9, 2, 5]) == most_chosen([2, 5, 9]) == 5
    assert most_chosen([9, 9, 2, 2, 5]) == 2
