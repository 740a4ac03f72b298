import pytest
from claim_tables import CONTROL, NO, OPEN, YES, by, evidence_for, table


def cka(value, null):
    row = {"classes": "between", "estimator": "plain", "layer": 0, "other_layer": 0}
    return {"cka": table(row | {"value": value, "null": null})}


def ratios(*values):
    units = dict(zip(["prompt_end", "response_mean", "response_token"], values, strict=True))
    return {"participation": table(*by("unit", **units), scaling="raw", label=1)}


def switch(before, copied):
    answered = {"response": "own", "found": before < 0}
    shared = {"variant": "uncentred", "token": 0, "before": before, "after": 0.3}
    return {"switch": table(answered, {"response": "copied", "found": copied}, **shared)}


def sweep(many=0.8, planted=0.8, lead=0.0):
    rows = [{"k": 5, "value": 0.8, "null": 0.8}, {"k": 32, "value": many, "null": planted}]
    return {"dimension_sweep": table(*rows, lead=lead, full_width=0.8 - lead)}


def spaces(raw, standardised):
    return {"mean_difference": table(*by("space", raw=raw, standardised=standardised, pls=0.8))}


def depth(late, phases=("0-30%", "70-100%")):
    rows = by("phase", **dict(zip(phases, [20.0, late], strict=True)))
    return {"phases": table(*rows, measure="intrinsic_dimension")}


def gains(*values):
    return {"gains": table(*({"value": value} for value in values))}


CASES = [
    ("A5.cka", cka(0.05, 0.6), YES),
    ("A5.cka", cka(0.05, 0.05), CONTROL),
    ("A5.cka", cka(0.6, 0.1), NO),
    ("A5.cka", cka(0.6, 0.6), OPEN),
    ("A5.clusters", {"neighbours": table({"value": 0.8, "null": 0.5}, method="t-SNE")}, YES),
    ("A5.clusters", {"neighbours": table({"value": 0.5, "null": 0.5}, method="t-SNE")}, OPEN),
    ("A7.dimensions", ratios(30.0, 10.0, 12.0), YES),
    ("A7.dimensions", ratios(30.0, 10.0, 50.0), CONTROL),
    ("A7.dimensions", ratios(3.0, 10.0, 50.0), NO),
    ("A8.switch", switch(-0.3, copied=False), YES),
    ("A8.switch", switch(-0.3, copied=True), CONTROL),
    ("A8.switch", switch(0.3, copied=False), NO),
    ("A9.formation", {"formation": table(*by("place", "auc", a=0.5, b=0.7))}, YES),
    ("A9.formation", {"formation": table(*by("place", "auc", a=0.7, b=0.5))}, NO),
    ("B1.few_suffice", sweep(), YES),
    ("B1.few_suffice", sweep(lead=-0.1), NO),
    ("B1.more_are_worse", sweep(many=0.6), YES),
    ("B1.more_are_worse", sweep(many=0.6, planted=0.6), CONTROL),
    ("B4.curved", {"curvature": table({"excess": 0.4}, space="pls", value=1.8, null=1.4)}, YES),
    ("B4.curved", {"curvature": table({"excess": 0.0}, space="pls", value=1.4, null=1.4)}, CONTROL),
    ("B4.curved", {"curvature": table({"excess": 0.04}, space="pls", value=1.4, null=1.4)}, OPEN),
    ("B5.compression", depth(10.0), YES),
    ("B5.compression", depth(30.0), NO),
    ("B5.compression", depth(10.0, ("30-70%", "70-100%")), OPEN),
    ("B5.compression", depth(10.0, ("0-30%", "30-70%")), OPEN),
    ("B5.layer", gains(0.2, 0.1, 0.02), YES),
    ("B5.layer", gains(0.2, 0.0, 0.02), CONTROL),
    ("B10.mean_difference", spaces(0.5, 0.6), YES),
    ("B10.mean_difference", spaces(0.5, 0.8), CONTROL),
    ("B10.mean_difference", spaces(0.8, 0.8), NO),
]


@pytest.mark.parametrize(("claim", "tables", "verdict"), CASES)
def test_each_rule_where_the_claim_holds_and_where_it_fails(claim, tables, verdict):
    assert evidence_for(claim, tables).verdict == verdict
