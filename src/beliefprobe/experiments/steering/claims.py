"""The two papers' opposite claims about steering."""

from collections.abc import Sequence

import pandas as pd

from beliefprobe.experiments.probing.claims import SIGNAL
from beliefprobe.report.claims.base import Claim
from beliefprobe.report.claims.evidence import Evidence, no_estimate
from beliefprobe.report.rows import Tables, estimate_of, usable
from beliefprobe.stats.verdicts import Verdict

IF_IT_ACTS: dict[str, Verdict] = {
    "effect": "supported",
    "no_effect": "contradicted",
    "explained_by_control": "explained_by_control",
    "broken_text": "explained_by_control",
}
"""The verdict on a claim that a direction moves accuracy, by steering's verdict on its arm."""
IF_IT_IS_INERT: dict[str, Verdict] = {"effect": "contradicted", "no_effect": "supported"}


def judge_first_arm(arms: pd.DataFrame, verdicts: dict[str, Verdict]) -> Evidence:
    """Judges by the first direction, beside the control that moves accuracy most."""
    row, controls = arms.iloc[0], arms.delta[arms.control > 0]
    verdict = verdicts.get(row.verdict, "inconclusive")
    note = f"{row.direction}: {row.verdict.replace('_', ' ')}"
    control = controls[controls.abs().idxmax()]
    return Evidence(verdict, note=note).showing(estimate_of(row, "delta"), control)


def flipped_arms(tables: Tables, start: str) -> pd.DataFrame:
    """Returns the arms that flip the belief in one class, at the first token scope."""
    arms = usable(tables["steering"], protocol="flip", start_class=start)
    return arms[arms.tokens == arms.tokens.iloc[0]] if len(arms) else arms


def strongest_arms(tables: Tables) -> pd.DataFrame:
    """Returns the swings from one end of the curve to the other, or else the strongest dose."""
    if len(swings := tables["steering_swing"]):
        return swings
    if (doses := usable(tables["steering"], protocol="dose")).empty:
        return doses
    strongest = doses.alpha[doses.alpha.abs().idxmax()]
    return doses[doses.alpha == strongest].assign(alpha_before=0.0)


def _flip(tables: Tables, start: str) -> Evidence:
    arms = flipped_arms(tables, start)
    return judge_first_arm(arms, IF_IT_IS_INERT) if len(arms) else no_estimate(tables["steering"])


def _inert_up(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    return _flip(tables, "wrong")


def _inert_down(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    return _flip(tables, "correct")


def _causal(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (arms := strongest_arms(tables)).empty:
        return no_estimate(tables["steering"])
    falls = arms.delta.iloc[0] * arms.alpha.iloc[0] < 0
    backwards: dict[str, Verdict] = {"effect": "contradicted"} if falls else {}
    return judge_first_arm(arms, IF_IT_ACTS | backwards)


CLAIMS = [
    Claim(
        id="A6.inert_up",
        says="Raising belief does not make wrong answers right",
        paper_value="belief +0.79 to +0.93, accuracy fixed at 8-13% "
        "(the first paper's models and problems)",
        rule="The change in accuracy under the first direction and token scope, beside the "
        "largest under a control. Supported if steering's verdict is `no_effect`, contradicted if "
        "it is `effect`.",
        judge=_inert_up,
        requires=SIGNAL,
    ),
    Claim(
        id="A6.inert_down",
        says="Lowering belief does not make right answers wrong",
        paper_value="belief -0.78 to -0.89, accuracy fixed at 89-93% "
        "(the first paper's models and problems)",
        rule="As `A6.inert_up`, on the problems that were solved.",
        judge=_inert_down,
        requires=SIGNAL,
    ),
    Claim(
        id="B6.causal",
        says="Steering along the direction moves accuracy",
        paper_value="10.9 points against 1.7 for controls (Qwen2-7B-Instruct, TruthfulQA)",
        rule="The change in accuracy from the lowest strength to the highest, or from none to the "
        "strongest if all have one sign, beside the largest under a control. Supported if "
        "accuracy rises with the strength and steering's verdict is `effect`; contradicted for "
        "such a fall or for `no_effect`; explained by the control if controls do as much or only "
        "broken text does.",
        judge=_causal,
    ),
]
