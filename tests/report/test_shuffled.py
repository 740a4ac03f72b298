import importlib

import numpy as np
from pages import answered_in
from studies import CONFIG, Study, claims

from beliefprobe.config.study import EXPERIMENTS
from beliefprobe.stats.verdicts import MAX_TESTS

# These describe the states, and could hold without any label.
ABOUT_SHAPE_ALONE = {"A5.cka", "A7.dimensions", "A8.switch", "B5.compression"}


def test_with_shuffled_labels_no_claim_of_a_signal_is_supported(tmp_path):
    datasets = {"claims": CONFIG["datasets"]["claims"]}
    study, rows = Study.create(tmp_path, datasets=datasets, experiments=None), claims(240)
    rows["is_true"] = np.random.default_rng(0).permutation(rows.is_true)
    rows.to_csv(study.folder / "claims.csv", index=False)
    study.run()
    table = study.table("claims")
    ran = table.claim[table.verdict != "not_run"]
    assert {"A3", "B1", "B2", "B7", "B9", "B13"} <= set(ran.str.partition(".")[0])
    assert set(table.claim[table.verdict == "supported"]) <= ABOUT_SHAPE_ALONE
    assert answered_in(study) == {
        *("A3.signal", "A3.beyond_text", "A3.curated", "A3.curated_beyond_text", "B13.detector"),
        *("B1.few_suffice", "B4.curved", "A7.dimensions", "A8.switch", "B7.one_direction"),
        *("B2.output_baselines", "B9.few_labels"),
    }


def all_claims():
    modules = (f"beliefprobe.report.claims.{name}" for name in ["probing", *EXPERIMENTS])
    return [claim.id for name in modules for claim in importlib.import_module(name).CLAIMS]


def test_the_rule_for_controls_allows_for_as_many_claims_as_there_are():
    assert sum(not name.startswith("C") for name in all_claims()) <= MAX_TESTS


def test_the_claims_of_an_experiment_that_did_not_run_say_so(finished):
    table = finished.table("claims").query("dataset == 'claims'").set_index("claim")
    assert set(table.index) == {name for name in all_claims() if not name.startswith("C")}
    assert set(table.verdict[["B4.curved", "B6.causal", "B13.detector", "A3.linear"]]) == {
        "not_run"
    }
    assert table.note["B4.curved"] == "its experiment did not run here"
    assert table.verdict["A3.signal"] == "supported"


def test_every_method_of_the_papers_has_a_claim():
    ids = {name.partition(".")[0] for name in all_claims()}
    counts = {"A": 11, "B": 13, "C": 5}
    assert ids == {f"{paper}{n}" for paper, count in counts.items() for n in range(1, count + 1)}
