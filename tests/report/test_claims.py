import pandas as pd
import pytest

from beliefprobe.experiments.baselines import claims as baselines
from beliefprobe.experiments.detector import claims as detector
from beliefprobe.experiments.geometry import claims as geometry
from beliefprobe.experiments.probing import claims as probing
from beliefprobe.experiments.steering import claims as steering
from beliefprobe.report.claims.base import Claim, above
from beliefprobe.report.claims.judge import judge

MODULES = probing, geometry, steering, detector, baselines
CLAIMS = {claim.id: claim for module in MODULES for claim in module.CLAIMS}
YES, NO, CONTROL, OPEN = "supported", "contradicted", "explained_by_control", "inconclusive"


def table(*rows, **shared):
    """A figure given as a number gets an interval of 0.02 on either side."""
    rows = [{"subset": "all", "status": "ok", "n": 500} | shared | row for row in rows]
    bounds = [
        {
            f"{name}_{end}": value + 0.02 * sign
            for name, value in row.items()
            for end, sign in (("low", -1), ("high", 1))
            if isinstance(value, float)
        }
        for row in rows
    ]
    return pd.DataFrame([extra | row for extra, row in zip(bounds, rows, strict=True)])


def summary(auc, words=0.6, **shared):
    aucs = {"logistic": auc, "length": 0.5, "bag_of_words": words}
    return {"summary": table(*({"method": m, "auc": a} for m, a in aucs.items()), **shared)}


def lead(method, against, value):
    row = {"method": method, "against": against, "auc_difference": value}
    return summary(0.8) | {"comparisons": table(row | {"low": value - 0.02, "high": value + 0.02})}


def linearity(lead):
    return summary(0.8) | {"linearity": table({"lead": lead}, method="svc", p_holm=1 - (lead > 0))}


def by(column, name="value", **values):
    return [{column: key, name: value} for key, value in values.items()]


def positions(early):
    rows = table(*by("position", "auc", question_10=early, prompt_end=0.7), method="logistic")
    return summary(0.7) | {"datasets": table({"primary": "prompt_end"}), "positions": rows}


def cka(value, null):
    row = {"classes": "between", "estimator": "plain", "layer": 0, "other_layer": 0}
    return {"cka": table(row | {"value": value, "null": null})}


def ratios(*values):
    units = dict(zip(["prompt_end", "response_mean", "response_token"], values, strict=True))
    return {"participation": table(*by("unit", **units), scaling="raw", label=1)}


def switch(before, copied):
    own = {"response": "own", "found": before < 0}
    shared = {"variant": "uncentred", "token": 0, "before": before, "after": 0.3}
    return {"switch": table(own, {"response": "copied", "found": copied}, **shared)}


def sweep(many=0.8, planted=0.8, lead=0.0):
    rows = [{"k": 5, "value": 0.8, "null": 0.8}, {"k": 32, "value": many, "null": planted}]
    return {"dimension_sweep": table(*rows, lead=lead, full_width=0.8 - lead)}


def arms(verdict, delta=0.1):
    rows = [{"verdict": verdict, "control": 0, "delta": delta}, {"control": 1, "delta": 0.0}]
    both = table(
        *rows, protocol="flip", start_class="wrong", tokens="all", direction="pls", alpha=5
    )
    return {"steering": both, "steering_swing": both}


def spaces(raw, standardised):
    return {"mean_difference": table(*by("space", raw=raw, standardised=standardised, pls=0.8))}


def depth(late, phases=("0-30%", "70-100%")):
    rows = by("phase", **dict(zip(phases, [20.0, late], strict=True)))
    return {"phases": table(*rows, measure="intrinsic_dimension")}


def gains(*values):
    return {"gains": table(*({"value": value} for value in values))}


CASES = [
    ("A3.signal", summary(0.7), YES),
    ("A3.signal", summary(0.5), NO),
    ("A3.signal", summary(0.7, status="one class only"), OPEN),
    ("A3.curated", summary(0.7, subset="curated"), YES),
    ("A3.curated", summary(0.5, subset="curated"), CONTROL),
    ("A3.beyond_text", lead("logistic", "bag_of_words", 0.1), YES),
    ("A3.beyond_text", lead("logistic", "bag_of_words", 0.0), CONTROL),
    ("A3.beyond_text", lead("logistic", "bag_of_words", 0.025), OPEN),
    ("A3.linear", linearity(0.0), YES),
    ("A3.linear", linearity(0.04), NO),
    ("A4.position", positions(0.55), YES),
    ("A4.position", positions(0.8), NO),
    ("A5.cka", cka(0.05, 0.6), YES),
    ("A5.cka", cka(0.05, 0.05), CONTROL),
    ("A5.cka", cka(0.6, 0.1), NO),
    ("A5.cka", cka(0.6, 0.6), OPEN),
    ("A5.clusters", {"neighbours": table({"value": 0.8, "null": 0.5}, method="t-SNE")}, YES),
    ("A5.clusters", {"neighbours": table({"value": 0.5, "null": 0.5}, method="t-SNE")}, OPEN),
    ("A6.inert_up", arms("no_effect"), YES),
    ("A6.inert_up", arms("effect"), NO),
    ("A6.inert_up", arms("inconclusive"), OPEN),
    ("A7.dimensions", ratios(30.0, 10.0, 12.0), YES),
    ("A7.dimensions", ratios(30.0, 10.0, 50.0), CONTROL),
    ("A7.dimensions", ratios(3.0, 10.0, 50.0), NO),
    ("A8.switch", switch(-0.3, copied=False), YES),
    ("A8.switch", switch(-0.3, copied=True), CONTROL),
    ("A8.switch", switch(0.3, copied=False), NO),
    ("A9.formation", {"formation": table(*by("place", "auc", a=0.5, b=0.7))}, YES),
    ("A9.formation", {"formation": table(*by("place", "auc", a=0.7, b=0.5))}, NO),
    ("A10.routing", {"tokens_saved": table({"lost": 0.1}, skipped=0.25, tokens_saved=0.3)}, YES),
    ("A10.routing", {"tokens_saved": table({"lost": 0.5}, skipped=0.25, tokens_saved=0.3)}, NO),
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
    ("B6.causal", arms("effect"), YES),
    ("B6.causal", arms("effect", -0.1), NO),
    ("B6.causal", arms("broken_text"), CONTROL),
    ("B10.mean_difference", spaces(0.5, 0.6), YES),
    ("B10.mean_difference", spaces(0.5, 0.8), CONTROL),
    ("B10.mean_difference", spaces(0.8, 0.8), NO),
]


@pytest.mark.parametrize(
    ("name", "tables", "verdict"), CASES, ids=[f"{c[0]}-{c[2]}" for c in CASES]
)
def test_each_rule_on_figures_where_the_claim_holds_and_where_it_fails(name, tables, verdict):
    assert CLAIMS[name].judge(tables, ["logistic", "svc"]).verdict == verdict


@pytest.mark.parametrize("control", ["length", "bag_of_words", "novel_words", "source"])
@pytest.mark.parametrize(("value", "verdict"), [(0.1, YES), (0.025, OPEN), (-0.03, CONTROL)])
def test_one_lead_gets_one_verdict_in_every_claim_that_rests_on_it(control, value, verdict):
    leads = {"length": 0.3, "bag_of_words": 0.2} | {control: value}
    tests = [
        {"against": name, "auc_difference": x, "low": x - 0.02, "high": x + 0.02, "lead": x}
        | {"rival_auc": 0.85 - x}
        for name, x in leads.items()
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
        found = CLAIMS[name].judge(tables, ["logistic"])
        assert (found.verdict, found.against) == (verdict, control), name


def test_a_curve_on_one_side_of_zero_is_judged_at_its_strongest_dose():
    rows = [{"verdict": "effect", "control": 0, "delta": -0.2}, {"control": 1, "delta": 0.0}]
    doses = table(*rows, protocol="dose", direction="pls", alpha=-5)
    assert (
        CLAIMS["B6.causal"].judge({"steering": doses, "steering_swing": doses[:0]}, []).verdict
        == YES
    )


def verdicts(*intervals):
    names = ["A3.signal", *(f"B{number}" for number in range(1, len(intervals)))]
    claims = [
        (["t"], Claim(name, "", "", "", lambda *_, each=each: above(*each)))
        for name, each in zip(names, intervals, strict=True)
    ]
    return judge({"t": table({"model": "m", "dataset": "d"})}, claims, []).verdict.tolist()


def test_verdicts_are_corrected_for_their_number_and_need_a_signal():
    clear, barely, unclear = (1, 0.9, 1.1), (1, 0.05, 1.95), (0, -1, 1)
    assert verdicts(clear, barely) == [YES, YES]
    assert verdicts(clear, barely, unclear) == [YES, OPEN, OPEN]
    assert verdicts(unclear, clear) == [OPEN, OPEN]
