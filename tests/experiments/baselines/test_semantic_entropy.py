"""Semantic entropy, and the check of its entailment model."""

import pytest
from scipy.stats import entropy

from beliefprobe.core.errors import InputError
from beliefprobe.experiments.baselines.nli import resolve
from beliefprobe.experiments.baselines.semantic_entropy import semantic_entropy


def test_semantic_entropy_joins_only_answers_that_entail_each_other():
    answers = ["Paris", "paris.", "It is Paris", "France", "Rome"]
    assert semantic_entropy("Q", answers, None) == pytest.approx(entropy([2, 1, 1, 1]))

    def entails(pairs):
        return ["paris" in a.lower() and "Rome" not in b for a, b in pairs]

    assert semantic_entropy("Q", answers, entails) == pytest.approx(entropy([3, 1, 1]))


def test_a_model_without_an_entailment_label_is_refused(tiny_model, tmp_path):
    with pytest.raises(InputError, match=r"baselines\.nli: .* none of its labels"):
        resolve(tmp_path, "nli", str(tiny_model("gpt2")))
