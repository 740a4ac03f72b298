"""AUC against the size of planted models, to its verdicts."""

import numpy as np
from planted import cv_split
from planted_sets import LABELS, states, verdict

from beliefprobe.experiments.transfer.scaling import ScoredModel, compare_by_size


def test_scaling_and_saturation():
    def sized(name, billions, shift):
        scores, depths = states(shift)[:, 0], np.array([0.5, 0.75, 1])
        return ScoredModel(name, int(billions * 1e9), cv_split(LABELS), scores, depths)

    models = [("3b", 3.2, 1.5), ("tiny", 0.1, 1), ("same", 1, 1), ("7b", 7, 1.5), ("14b", 14, 4)]
    tables = {"scaling": compare_by_size([sized(*model) for model in models])}
    found = {
        model: [verdict(f"B8.{claim}", tables, model=model) for claim in ("scaling", "saturation")]
        for model, *_ in models
    }
    assert found == {
        "tiny": ["measured", None],
        "same": ["contradicted", None],
        "3b": ["supported", None],
        "7b": [None, "supported"],
        "14b": [None, "contradicted"],
    }
    assert verdict("B8.depth", tables, model="7b") == "measured"
