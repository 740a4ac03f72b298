"""A non-linear probe is set against the logistic one at the layers that both tried."""

import numpy as np
from planted_sets import ROWS, Work, states

from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.probing.claims import CLAIMS
from beliefprobe.experiments.probing.specs import LinearitySpec
from beliefprobe.pipeline.fits import Fit, save_fits
from beliefprobe.pipeline.subsets import cv_splits, read_examples
from beliefprobe.probes import logistic, svc
from beliefprobe.probes.nested import validate


def test_a_better_layer_that_only_the_logistic_probe_tried_hides_no_gain(tmp_path):
    """At layer 0 the classes differ in spread alone, and at layer 1 by a plain shift."""
    layers = [states(0) * np.where(np.arange(ROWS) % 2, 1, 2)[:, None], states(6, seed=1)]
    work = Work(tmp_path)
    examples = work.plant(*layers).examples
    split = cv_splits(read_examples(examples.folder), "response_end")["all"]
    for name, probe, tried in (("linear", logistic, layers), ("svc", svc, layers[:1])):
        for layer, features in enumerate(tried):
            fit = validate(probe.score, [{"C": 1.0, "gamma": "scale"}], features, split)
            view = {("all", "response_end"): Fit(np.ones(ROWS, bool), fit)}
            save_fits(tmp_path / name, layer, view)
    spec = LinearitySpec(
        primary="response_end",
        shared_layers={"svc": [0]},
        examples=examples,
        linear=Artifact("linear", work=tmp_path),
        nonlinear=[("svc", Artifact("svc", work=tmp_path))],
    )

    table = work.run(spec)["linearity"]
    assert table.logistic_auc.item() < 0.6 < 0.9 < table.auc.item()
    claim = next(claim for claim in CLAIMS if claim.id == "A3.linear")
    assert claim.judge({"linearity": table, "summary": table}, []).verdict == "contradicted"
