import importlib

import numpy as np
from studies import CONFIG, Study, claims

from beliefprobe.config.study import EXPERIMENTS

# These describe the states, and could hold without any label.
ABOUT_SHAPE_ALONE = {"A5.cka", "A7.dimensions", "A8.switch", "B5.compression"}


def test_with_shuffled_labels_no_claim_of_a_signal_is_supported(tmp_path):
    datasets = {"claims": CONFIG["datasets"]["claims"]}
    study, rows = Study.create(tmp_path, datasets=datasets, experiments=None), claims(240)
    rows["is_true"] = np.random.default_rng(0).permutation(rows.is_true)
    rows.to_csv(study.folder / "claims.csv", index=False)
    study.run()
    table = study.table("claims")
    assert {"A3", "B1", "B2", "B7", "B9", "B13"} <= set(table.claim.str.partition(".")[0])
    assert set(table.claim[table.verdict == "supported"]) <= ABOUT_SHAPE_ALONE
    assert "Not shown" in (study.results / "report.html").read_text()


def test_every_method_of_the_papers_has_a_claim():
    modules = (f"beliefprobe.report.claims.{name}" for name in ["probing", *EXPERIMENTS])
    ids = {c.id.partition(".")[0] for name in modules for c in importlib.import_module(name).CLAIMS}
    counts = {"A": 11, "B": 13, "C": 5}
    assert ids == {f"{paper}{n}" for paper, count in counts.items() for n in range(1, count + 1)}
