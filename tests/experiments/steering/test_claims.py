import pytest
from claim_tables import CONTROL, NO, OPEN, YES, evidence_for, table


def arms(verdict, delta=0.1):
    rows = [{"verdict": verdict, "control": 0, "delta": delta}, {"control": 1, "delta": 0.0}]
    both = table(
        *rows, protocol="flip", start_class="wrong", tokens="all", direction="pls", alpha=5
    )
    return {"steering": both, "steering_swing": both}


CASES = [
    ("A6.inert_up", arms("no_effect"), YES),
    ("A6.inert_up", arms("effect"), NO),
    ("A6.inert_up", arms("inconclusive"), OPEN),
    ("B6.causal", arms("effect"), YES),
    ("B6.causal", arms("effect", -0.1), NO),
    ("B6.causal", arms("broken_text"), CONTROL),
]


@pytest.mark.parametrize(("claim", "tables", "verdict"), CASES)
def test_each_rule_where_the_claim_holds_and_where_it_fails(claim, tables, verdict):
    assert evidence_for(claim, tables).verdict == verdict


def test_a_curve_on_one_side_of_zero_is_judged_at_its_strongest_dose():
    rows = [{"verdict": "effect", "control": 0, "delta": -0.2}, {"control": 1, "delta": 0.0}]
    doses = table(*rows, protocol="dose", direction="pls", alpha=-5)
    tables = {"steering": doses, "steering_swing": doses[:0]}
    assert evidence_for("B6.causal", tables).verdict == YES
