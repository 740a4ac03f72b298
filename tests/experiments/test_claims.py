"""What holds across the claims of all experiments."""

import pytest
from claim_tables import CONTROL, OPEN, YES, all_claims, evidence_for, parts, table

from beliefprobe.stats.verdicts import MAX_TESTS

CLAIM_IDS = [claim.id for claim in all_claims()]


@pytest.mark.parametrize("control", ["length", "bag_of_words", "novel_words", "source"])
@pytest.mark.parametrize(("value", "verdict"), [(0.1, YES), (0.025, OPEN), (-0.03, CONTROL)])
def test_one_difference_gets_one_verdict_in_every_claim_that_rests_on_it(control, value, verdict):
    differences = {"length": 0.3, "bag_of_words": 0.2} | {control: value}
    tests = [
        {"against": name, "auc_difference": x, "low": x - 0.02, "high": x + 0.02, "lead": x}
        | {"rival_auc": 0.85 - x}
        for name, x in differences.items()
    ]
    methods = [
        {"method": test["against"], "auc": test["rival_auc"], "lead": test["lead"]}
        for test in tests
    ]
    probe = {"method": "logistic", "auc": 0.85}
    output = {"method": "p_true", "family": "output", "auc": 0.55, "lead": 0.3}
    tables = {
        "summary": table(probe, *methods),
        "comparisons": table(*tests, method="logistic"),
        "detector": table(probe | {"method": "detector"}),
        "detector_comparisons": table(*tests, method="detector"),
        "baselines": table(output, *methods, family="text", position="", probe_auc=0.85),
        "paraphrases": table(probe, *methods, auc_original=0.85),
        "few_labels": table(
            probe, *methods, probe | {"all_labels": True}, labels=25, all_labels=False
        ),
    }
    names = ["A3.beyond_text", "B3.length", "B13.detector", "B2.output_baselines"]
    for name in [*names, "B3.paraphrase_auc", "B9.few_labels"]:
        found = evidence_for(name, tables)
        assert (found.verdict, found.against) == (verdict, control), name


def test_the_rule_for_controls_allows_for_as_many_claims_as_there_are():
    assert sum(not name.startswith("C") for name in CLAIM_IDS) <= MAX_TESTS


def test_the_claims_of_an_experiment_that_did_not_run_say_so(finished):
    table = finished.table("claims").query("dataset == 'claims'").set_index("claim")
    assert set(table.index) == {name for name in CLAIM_IDS if not name.startswith("C")}
    assert set(table.verdict[["B4.curved", "B6.causal", "B13.detector", "A3.linear"]]) == {
        "not_run"
    }
    assert table.note["B4.curved"] == "its experiment did not run here"
    assert table.verdict["A3.signal"] == "supported"


def test_every_method_of_the_papers_has_a_claim():
    ids = {name.partition(".")[0] for name in CLAIM_IDS}
    counts = {"A": 11, "B": 13, "C": 5}
    assert ids == {f"{paper}{n}" for paper, count in counts.items() for n in range(1, count + 1)}


def test_ids_are_distinct_and_preconditions_and_overviews_name_one():
    assert len(set(CLAIM_IDS)) == len(CLAIM_IDS)
    required = {claim.requires.claim for claim in all_claims() if claim.requires}
    shown = {name for module in parts("report") for name in module.SECTION.overview.values()}
    assert required | shown <= set(CLAIM_IDS)
