"""Transfer between planted models, to its verdicts."""

import re

import numpy as np
import pytest
from planted_sets import LABELS, ROWS, WIDTH, evidence, states, telling, verdict

from beliefprobe.experiments.transfer.model_transfer import transfer_between_models

QUESTIONS = [f"question {row // 2}" for row in range(ROWS)]


def between_models(by_model):
    aucs, differences = transfer_between_models(by_model)
    return {"model_transfer": aucs, "model_transfer_differences": differences}


def moved(work, source, target, **options):
    datasets = {
        name: work.probed(features, prompt=QUESTIONS, **options)
        for name, features in (("source", source), ("target", target))
    }
    return between_models(datasets)


def test_a_probe_moves_to_a_model_whose_states_are_a_linear_image(work):
    image = states() @ np.random.default_rng(1).normal(size=(WIDTH, 20))
    tables = moved(work, states(), image)
    rows = tables["model_transfer"].set_index(["model", "source"])
    assert rows.auc["target", "source"] == pytest.approx(rows.auc["source", "source"], abs=0.02)
    assert verdict("B8.model_transfer", tables, model="target") == "supported"
    by_words = moved(work, states(), image, response=telling())
    assert verdict("B8.model_transfer", by_words, model="target") == "explained_by_control"


def test_an_overfitted_probe_does_not_pass_its_labels_through_the_map(work):
    """The source's probe separates its training rows perfectly, and new ones poorly."""
    tables = moved(
        work, states(3, seed=5, width=700), states(0, width=300) + 0.17 * LABELS[:, None]
    )
    rows = tables["model_transfer"].set_index(["model", "source"])
    assert rows.change_high["target", "source"] < 0


def test_a_probe_of_noise_is_no_source(work):
    tables = moved(work, states(0, seed=5), states())
    assert tables["model_transfer"].status.iloc[-1] == "no other model's probe beats chance"
    for model in ("source", "target"):
        assert verdict("B8.model_transfer", tables, model=model) == "inconclusive"


def test_a_model_whose_probe_arrives_inverted_is_not_averaged_away(work):
    opposed, target = states(1), states(0, seed=1)
    target[:, 0] = opposed[:, 0] - 2.5 * LABELS
    models = {"opposed": opposed, "twin": target, "target": target}
    tables = between_models({name: work.probed(x, prompt=QUESTIONS) for name, x in models.items()})
    found = evidence("B8.model_transfer", tables, model="target")
    assert (found.verdict, found.against) == ("contradicted", "opposed")
    assert re.findall(r"from (\w+) \([^)]*inverted\)", found.note) == ["opposed"]
