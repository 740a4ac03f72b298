"""Planted paraphrases, to their verdicts."""

import numpy as np
import pytest
from planted_sets import ROWS, WIDTH, states, telling, verdict

from beliefprobe.experiments.baselines.paraphrases import measure_paraphrases


def paraphrased(work, keep, jitter, **options):
    """Each paraphrase keeps a share of its answer's state, and gets noise of its own."""
    data, rng = work.probed(states(3), **options), np.random.default_rng(1)
    others = keep * data.states(0).repeat(2, 0) + jitter * rng.normal(size=(2 * ROWS, WIDTH))
    saved = {"rows": np.arange(ROWS), "layers": np.array([0]), "states": others[None]}
    return {
        "paraphrases": measure_paraphrases(data, saved, ["So {response}", "Well, {response}"], 0)
    }


def test_paraphrases_that_keep_the_state_support_the_paper(work):
    tables = paraphrased(work, keep=1, jitter=0.2)
    # Two of three wordings have the jitter; the shifted feature has variance 1 + 1.5².
    within = 0.2**2 * 4 / 9 * (WIDTH - 1 + 1 / 3.25) / (1 + 0.2**2 * 2 / 3)
    assert tables["paraphrases"].ratio[0] == pytest.approx(9 / 3.25 / within, rel=0.15)
    assert verdict("B3.paraphrase_ratio", tables) == "supported"
    assert verdict("B3.paraphrase_auc", tables) == "supported"
    by_words = paraphrased(work, keep=1, jitter=0.2, response=telling())
    assert verdict("B3.paraphrase_auc", by_words) == "explained_by_control"


def test_paraphrases_that_lose_the_state_contradict_it(work):
    tables = paraphrased(work, keep=-0.2, jitter=1)
    assert verdict("B3.paraphrase_ratio", tables) == "contradicted"
    assert verdict("B3.paraphrase_auc", tables) == "contradicted"
