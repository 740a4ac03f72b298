import numpy as np
from pages import answered_in
from studies import CONFIG, Study, claims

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
