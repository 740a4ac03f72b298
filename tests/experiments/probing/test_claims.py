import pytest
from claim_tables import CONTROL, NO, OPEN, YES, by, evidence_for, table


def summary(auc, words=0.6, **shared):
    aucs = {"logistic": auc, "length": 0.5, "bag_of_words": words}
    return {"summary": table(*({"method": m, "auc": a} for m, a in aucs.items()), **shared)}


def comparison(method, against, value):
    row = {"method": method, "against": against, "auc_difference": value}
    return summary(0.8) | {"comparisons": table(row | {"low": value - 0.02, "high": value + 0.02})}


def linearity(lead):
    return summary(0.8) | {"linearity": table({"lead": lead}, method="svc", p_holm=1 - (lead > 0))}


def positions(early):
    rows = table(*by("position", "auc", question_10=early, prompt_end=0.7), method="logistic")
    return summary(0.7) | {"datasets": table({"primary": "prompt_end"}), "positions": rows}


CASES = [
    ("A3.signal", summary(0.7), YES),
    ("A3.signal", summary(0.5), NO),
    ("A3.signal", summary(0.7, status="one class only"), OPEN),
    ("A3.curated", summary(0.7, subset="curated"), YES),
    ("A3.curated", summary(0.5, subset="curated"), CONTROL),
    ("A3.beyond_text", comparison("logistic", "bag_of_words", 0.1), YES),
    ("A3.beyond_text", comparison("logistic", "bag_of_words", 0.0), CONTROL),
    ("A3.beyond_text", comparison("logistic", "bag_of_words", 0.025), OPEN),
    ("A3.linear", linearity(0.0), YES),
    ("A3.linear", linearity(0.04), NO),
    ("A4.position", positions(0.55), YES),
    ("A4.position", positions(0.8), NO),
]


@pytest.mark.parametrize(("claim", "tables", "verdict"), CASES)
def test_each_rule_where_the_claim_holds_and_where_it_fails(claim, tables, verdict):
    assert evidence_for(claim, tables).verdict == verdict
