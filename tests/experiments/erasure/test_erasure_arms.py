import numpy as np
import pandas as pd
from planted_arms import FEATURES, FOLDS, LABELS, TRIALS, probed, run

from beliefprobe.experiments.erasure import erasure_arms
from beliefprobe.experiments.erasure.specs import ErasureArmsSpec


def test_an_erasing_arm_equalises_the_training_classes(tmp_path):
    spec = ErasureArmsSpec(**TRIALS, target=probed(tmp_path / "data"))
    folder = run(erasure_arms, tmp_path / "arms", spec)
    fold, train, correct = np.load(folder / "fold0.npz"), FEATURES[FOLDS != 0], LABELS[FOLDS != 0]
    for arm, kind in pd.read_parquet(folder / "arms.parquet").direction[1:].items():
        amounts = fold["gains"][arm] + train @ fold["readers"][arm]
        after = train + np.outer(amounts, fold["vectors"][arm])
        np.testing.assert_allclose(after.mean(0), train.mean(0), atol=1e-3)
        equal = np.allclose(after[correct].mean(0), after[~correct].mean(0), atol=1e-3)
        assert equal == (kind != "random")
