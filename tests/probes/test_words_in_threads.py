from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np

from beliefprobe.probes.words import bag_of_words


def test_the_bag_of_words_scores_alike_when_jobs_share_a_process():
    rng = np.random.default_rng(0)
    texts = [" ".join(map(str, rng.integers(300, size=30))) for _ in range(1500)]
    score, grid = bag_of_words({"prompt": texts})
    training = SimpleNamespace(features=np.arange(1400), labels=rng.integers(2, size=1400))

    def scores(_):
        return score(training, np.arange(1400, 1500), grid)

    alone = scores(None)
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(found, alone) for found in pool.map(scores, range(8)))
